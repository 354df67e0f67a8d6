"""A question and its answers as a file states them, under the names and layouts that files use."""

import re
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_CONTEXT_CHARACTERS

# Best first. A name is used once, so "text" is the context unless another field is.
_NAMES = {
    "question": ("question", "questions", "questiontext", "query"),
    "context": ("context", "contexts", "passage", "paragraph", "document", "text"),
    "answers": ("answers", "answer", "answertext", "answerstext", "text"),
    "start": ("answerstart", "answersanswerstart", "start"),
    "id": ("id", "qid", "questionid"),
    "title": ("title",),
    "impossible": ("isimpossible",),
    "source": ("source",),
}
_SEPARATORS = re.compile(r"[\W_]+")

_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")


@dataclass(slots=True)
class Record:
    """One question's unchecked values.

    :param answers: In any layout; ``None`` if the file does not give them.
    :param start: The offset of an answer that is given as plain text.
    :param impossible: SQuAD 2.0's ``is_impossible``.
    :param source: The file that holds the answer, for a question with no context.
    """

    question: Any
    context: Any = None
    answers: Any = None
    start: Any = None
    id: Any = None
    title: Any = None
    impossible: Any = None
    source: Any = None

    @classmethod
    def of(cls, row: Mapping[str, Any], required: str = "context") -> Self:
        """Pick a record's fields out of a JSON object or a table's row.

        :param required: The field that it must have, besides the question.
        """
        fields = {field: row[name] for field, name in match_names(tuple(row)).items()}
        for field in ("question", required):
            if field not in fields:
                raise HoloQAError(f'expected a question and its {required}, but found no "{field}"')
        if fields.get("answers", []) is None:  # a null answer says that there is none
            fields["answers"] = []
        return cls(**fields)


@lru_cache(maxsize=64)
def match_names(names: tuple[str, ...]) -> Mapping[str, str]:
    """Map each field of :class:`Record` to its name in ``names``, ignoring case and separators."""
    unused = {plain_name(name): name for name in names}
    matched = {}
    for field, candidates in _NAMES.items():
        if found := next((name for name in candidates if name in unused), None):
            matched[field] = unused.pop(found)
    return matched


def plain_name(name: str) -> str:
    """Spell ``Answer start``, ``answer_start`` and ``answerStart`` alike."""
    return _SEPARATORS.sub("", name).lower()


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
