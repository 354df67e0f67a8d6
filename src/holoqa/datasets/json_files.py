"""Find the records in JSON and JSON Lines: SQuAD, MRQA, Label Studio, or one object a question."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from holoqa.datasets.records import Record, match_names
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_NESTING

_GROUPS = ("data", "paragraphs", "qas")
"""The lists that hold questions, outermost first. Any of the levels may be missing."""

# Joining files leaves their byte-order marks between values.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_BRACKET_OR_STRING = re.compile(r'([][{}])|"(?:[^"\\]++|\\.)*+"?')
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # data frames write NaN for null
_TOO_DEEP = f"nested past the limit of {MAX_NESTING} levels"


def json_records(value: Any, line: int, required: str) -> Iterator[Record]:
    """Yield the records in the top-level JSON value that starts on ``line``."""
    is_mrqa_header = isinstance(value, dict) and value.keys() == {"header"}
    if not is_mrqa_header:
        yield from _walk(value, {}, f"line {line}, $", required)


def _walk(value: Any, inherited: dict[str, Any], place: str, required: str) -> Iterator[Record]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, inherited, f"{place}[{index}]", required)
    elif isinstance(value, dict) and (group := _group(value)):
        shared = {name: value[name] for name in ("title", "context") if name in value}
        yield from _walk(value[group], inherited | shared, f"{place}.{group}", required)
    else:
        try:  # naming() would slow this, the hottest path
            yield _record(value, inherited, required)
        except HoloQAError as error:
            raise HoloQAError(f"{place.removesuffix(', $')}: {error}") from error


def _group(value: dict[str, Any]) -> str | None:
    for name in _GROUPS:
        if isinstance(value.get(name), list) and "question" not in value:
            return name
    return None


def _record(value: Any, inherited: dict[str, Any], required: str) -> Record:
    if not isinstance(value, dict):
        raise HoloQAError(f"expected an object with a question and its {required}")
    if isinstance(value.get("data"), dict) and "question" not in match_names(tuple(value)):
        return _label_studio_record(value)
    record = Record.of(inherited | value, required)
    if "qid" in value and (inherited or "detected_answers" in value):
        record.id = value["qid"]  # MRQA scores by this, and keeps the source's own "id" beside it
    if value.get("detected_answers"):
        record.answers = [
            _span(record.context, *_mrqa_bounds(answer))
            for answer in _objects(value, "detected_answers")
        ]
    return record


def _mrqa_bounds(answer: dict[str, Any]) -> tuple[int, int]:
    match answer.get("char_spans"):
        case [[int(first), int(last)], *_]:
            return first, last + 1
    raise HoloQAError('a detected answer has no "char_spans"')


def _label_studio_record(task: dict[str, Any]) -> Record:
    record = Record.of(task["data"])
    if record.id is None:
        record.id = task.get("id")
    # A task that nobody finished has no label; one finished with nothing marked is unanswerable.
    if finished := [
        each for each in _objects(task, "annotations") if not each.get("was_cancelled")
    ]:
        results = (result for annotation in finished for result in _objects(annotation, "result"))
        record.answers = [
            answer for result in results if (answer := _label_studio_answer(result, record.context))
        ]
    return record


def _label_studio_answer(result: dict[str, Any], context: Any) -> dict[str, Any] | None:
    match result.get("value"):
        case {"text": str(text), "start": start, "end": end} if "\\n" in text:
            return _span(context, start, end)  # a marked line break is exported as two characters
        case {"text": _} as answer:  # a marked span, or typed text
            return answer
        case {"start": start, "end": end}:
            return _span(context, start, end)
    return None


def _span(context: Any, start: Any, end: Any) -> dict[str, Any]:
    match context, start, end:
        case str(), int(), int() if 0 <= start < end <= len(context):
            return {"text": context[start:end], "start": start}
    return {"start": start, "end": end}  # having no text, it gets its question rejected


def _objects(parent: dict[str, Any], name: str) -> list[dict[str, Any]]:
    children = parent.get(name) or []
    if not isinstance(children, list) or not all(isinstance(child, dict) for child in children):
        raise HoloQAError(f'"{name}" is not a list of objects')
    return children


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
