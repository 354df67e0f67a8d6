"""The answers that a record claims, from any of their layouts."""

import reprlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from holoqa.datasets.records import Record
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_CONTEXT_CHARACTERS

_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")


@dataclass(slots=True)
class Claim:
    """An answer without surrounding whitespace, and where it is said to start."""

    text: str
    start: int | None


def read_claims(record: Record) -> list[Claim] | None:
    """Return the record's answers: none if it is unanswerable, ``None`` if it does not say."""
    claims = None if record.answers is None else _claims(record.answers, record.start)
    impossible = str(record.impossible).strip().lower()
    if impossible in _YES:
        if claims:
            raise HoloQAError("it is marked impossible but has an answer")
        return []
    return None if impossible in _NO and not claims else claims


def as_text(value: Any, what: str) -> str:
    """Return a string or number as text, and ``None`` as ``""``."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict | bool):
        raise HoloQAError(f"the {what} is not text: {reprlib.repr(value)}")
    return "" if value is None else str(value)


def _claims(answers: Any, start: Any) -> list[Claim]:
    if isinstance(answers, dict):
        if "text" not in answers:
            raise HoloQAError(f'an answer has no "text": {reprlib.repr(answers)}')
        return _claims(answers["text"], answers.get("answer_start", answers.get("start")))
    if isinstance(answers, list):
        if start == []:
            start = None
        starts = start if isinstance(start, list) else [start] * len(answers)
        if len(starts) != len(answers):
            raise HoloQAError(f"it has {len(answers)} answers but {len(starts)} offsets")
        return [claim for pair in zip(answers, starts, strict=True) for claim in _claims(*pair)]
    text = as_text(answers, "answer")
    if not text.strip():
        return []
    offset = _offset(start)
    indent = len(text) - len(text.lstrip())
    return [Claim(text.strip(), None if offset is None else offset + indent)]


def _offset(value: Any) -> int | None:
    written = as_text(value, "offset")
    if not any(map(str.isdigit, written)):  # blank, or a placeholder such as "n/a"
        return None
    with suppress(ValueError):
        number = float(written)  # data frames write 12 as 12.0
        if number.is_integer() and number <= MAX_CONTEXT_CHARACTERS:
            return int(number) if number >= 0 else None  # -1 is the usual way to write "unknown"
    raise HoloQAError(f"the offset {reprlib.repr(value)} is not a position in the context")
