"""Print results on standard output."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from holoqa.errors import HoloQAError

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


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
