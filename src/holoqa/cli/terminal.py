"""The commands' input and output: standard input, notices, JSON, and text fit to print."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_FILE_BYTES

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")

if TYPE_CHECKING:
    from holoqa.datasets.examples import Example


def printable(text: str) -> str:
    """Put ``text`` on one line, without the control characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def print_json(value: object) -> None:
    """Print ``value``, which may hold dataclasses, as JSON: on one line, unless to a terminal."""
    print(json.dumps(value, default=asdict, indent=2 if sys.stdout.isatty() else None))


def spare_inputs(out: Path, *inputs: str | Path) -> None:
    """Refuse to write ``out`` if it is one of the files that the command reads."""
    for path in map(Path, inputs):
        if out.is_file() and path.exists() and out.samefile(path):
            raise HoloQAError(f"--out would overwrite {path}, which this command reads")


def text_or_stdin(text: str) -> str:
    """Return ``text``, or standard input if it is ``-``."""
    if text != "-":
        return text
    from holoqa.decoding import decode

    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise HoloQAError(f"standard input is past the limit of {MAX_FILE_BYTES:,} bytes")
    return decode(content)


def labelled_examples(path: Path) -> list[Example]:
    """Read questions with answers, and say what was repaired or left out."""
    from holoqa.datasets.files import read_labelled

    return read_labelled(path, warn)


def warn(message: str) -> None:
    """Print one line on standard error."""
    print(printable(message), file=sys.stderr)
