"""Print results on standard output."""

import json
import re
from dataclasses import asdict

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def printable(text: str) -> str:
    """Put ``text`` on one line, without the control characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def print_json(value: object) -> None:
    """Print ``value``, which may hold dataclasses, as JSON."""
    print(json.dumps(value, default=asdict, indent=2))
