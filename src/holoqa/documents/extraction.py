"""A table with a row for each document and the same fields in each, and its files."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from holoqa.decoding import naming
from holoqa.errors import HoloQAError
from holoqa.reading.answer import Answer
from holoqa.storage import replacing
from holoqa.text.checks import check_question

type Row = dict[str, Any]

MIN_SCORE = 0.5
"""A cell is seldom checked, so by default it is filled only if it is more likely right than not."""

_DETAILS = ("score", "page", "line", "section", "start", "end")
_JSON_LINES = (".jsonl", ".ndjson")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")  # also in full width
_NUMBER = re.compile(r"-\d[\d,.]*%?")


def columns(fields: Mapping[str, str]) -> list[str]:
    """Check ``{name: question}``, and return the table's column names."""
    if not isinstance(fields, Mapping) or not fields:
        raise HoloQAError('expected fields such as {"total": "What is the total?"}')
    for name, question in fields.items():
        if not isinstance(name, str) or not name.strip():
            raise HoloQAError(f"a field's name must be text, not {name!r}")
        with naming(name):
            check_question(question)
    names = ["source", *fields, *(f"{name}_{detail}" for name in fields for detail in _DETAILS)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise HoloQAError(f"two columns would be named {name!r}; give the field another name")
    return names


def as_row(source: str, answers: Mapping[str, Answer | None]) -> Row:
    """Return the source and each field's answer, and then each one's score and place."""
    row: Row = {"source": source} | {name: one and one.answer for name, one in answers.items()}
    for name, answer in answers.items():
        row |= {f"{name}_{detail}": getattr(answer, detail, None) for detail in _DETAILS}
        row[f"{name}_section"] = answer and (" > ".join(answer.section) or None)
    return row


def check_suffix(path: Path) -> None:
    """Refuse a name that promises a format which is not written."""
    if path.suffix.lower() not in ("", ".csv", *_JSON_LINES):
        raise HoloQAError(f"cannot write {path.suffix}; name a .csv or .jsonl file")


def write_rows(rows: Iterable[Row], names: list[str], path: Path) -> None:
    """Write JSON Lines if the suffix says so, and otherwise CSV. It appears whole or not at all."""
    with replacing(path) as temporary:
        if path.suffix.lower() in _JSON_LINES:
            with temporary.open("w", encoding="utf-8", newline="") as file:
                file.writelines(f"{json.dumps(row)}\n" for row in rows)
            return
        # Excel needs the byte-order mark. Quotes keep a text whole, whatever separator it expects.
        with temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_STRINGS)
            writer.writerow(map(_cell, names))
            writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return round(value, 3) if isinstance(value, float) else value
