"""Parse JSON and JSON Lines, saying where they are damaged."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_NESTING

# Joining files leaves their byte-order marks between values.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_BRACKET_OR_STRING = re.compile(r'([][{}])|"(?:[^"\\]++|\\.)*+"?')
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # data frames write NaN for null
_TOO_DEEP = f"nested past the limit of {MAX_NESTING} levels"


def parse_values(texts: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value with its line number, from consecutive parts of a file."""
    line = 1
    for text in texts:
        start = end = 0
        while following := _VALUE_START.search(text, end):
            line += text.count("\n", start, following.start())
            start = following.start()
            value, end = _parse(text, start, line)
            yield line, value
        line += text.count("\n", start)


def _parse(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        # Whether the parser runs out of stack first depends on the system; the message must not.
        marks = _BRACKET_OR_STRING.findall(text, start, error.pos)
        depths = accumulate(1 if mark in "[{" else -1 for mark in marks if mark)
        if max(depths, default=0) > MAX_NESTING:
            raise HoloQAError(f"line {line}: {_TOO_DEEP}") from error
        line += text.count("\n", start, error.pos)
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise HoloQAError(f"line {line}, column {error.colno}: not valid JSON ({cause})") from error
    except RecursionError as error:
        raise HoloQAError(f"line {line}: {_TOO_DEEP}") from error
    except ValueError as error:
        raise HoloQAError(f"line {line}: a number has too many digits") from error
    if _is_too_deep(value):
        raise HoloQAError(f"line {line}: {_TOO_DEEP}")
    return value, end


def _is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True
