"""Read what commands are given."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from holoqa.cli.output import printable
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_FILE_BYTES

if TYPE_CHECKING:
    from holoqa.datasets.examples import Example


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
