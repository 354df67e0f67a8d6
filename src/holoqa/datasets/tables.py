"""Find the records in CSV and TSV."""

import ast
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

from holoqa.datasets.json_files import parse_values
from holoqa.datasets.records import Record, match_names, plain_name
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DECOMPRESSED_BYTES
from holoqa.text.tokeniser import is_blank

_OFFSET = re.compile(r"\s*[1-9]")  # 0 and -1 are what programs write for no answer
_SEPARATORS = ",;\t|"
_N_LINES_SEARCHED = 100
"""How far down the header may be, under titles, notes and empty rows."""
_STRUCTURE_STARTS = ("[{", '["', "[]", '{"', "['", "{'")
"""Annotation tools export answers as JSON in a cell, and pandas as Python."""


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    names: list[str]
    separator: str
    required: str


def table_records(text: str, required: str) -> list[Record]:
    """Return a record for each row under the header that names a question and ``required``."""
    # The default refuses long contexts, and can only be changed for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DECOMPRESSED_BYTES))
    lines = io.StringIO(text, newline="").readlines()
    records = _rows(lines, _find_header(lines, required))
    # A blank answer means that there is none, unless the table shows that it was not filled in:
    # no row has an answer, a column marks the unanswerable ones, or the row has an offset.
    blanks = [record for record in records if _is_blank(record.answers)]
    is_template = len(blanks) == len(records)
    for record in blanks:
        is_missing = (
            is_template or record.impossible is not None or _OFFSET.match(record.start or "")
        )
        record.answers = None if is_missing else []
    return records


def _is_blank(cell: object) -> bool:
    return isinstance(cell, str) and is_blank(cell)


def _rows(lines: list[str], header: _Header) -> list[Record]:
    body = lines[header.line :]
    rows = [line for line in body if line.strip()]
    if header.separator != "\t" or any(row.count("\t") != len(header.names) - 1 for row in rows):
        return list(_records(body, header, quoted=True))
    # Many programs write TSV without quoting. Where every line is a whole row, quotes that would
    # join two lines, or that do not pair up, are just text.
    unquoted = list(_records(body, header, quoted=False))
    with suppress(HoloQAError):
        if len(quoted := list(_records(body, header, quoted=True))) == len(unquoted):
            return quoted
    return unquoted


def _find_header(lines: list[str], required: str) -> _Header:
    for (number, line), separator in product(
        enumerate(islice(lines, _N_LINES_SEARCHED), 1), _SEPARATORS
    ):
        names = next(csv.reader([line], delimiter=separator))
        matched = match_names(tuple(names))
        if "question" in matched and required in matched:
            plain_names = list(map(plain_name, names))
            for name in matched.values():
                if plain_names.count(plain_name(name)) > 1:
                    raise HoloQAError(f"line {number}: two columns are named {name.strip()!r}")
            return _Header(number, names, separator, required)
    raise HoloQAError(
        f'not question-answering data: expected JSON, or a table with "question" and "{required}" '
        "columns separated by commas, semicolons or tabs"
    )


def _records(body: list[str], header: _Header, *, quoted: bool) -> Iterator[Record]:
    reader = csv.reader(
        body,
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        # Otherwise a context's leading spaces are its own, and offsets count them.
        skipinitialspace=header.names[-1].startswith(" "),
        strict=True,
    )
    names = [name.strip() for name in header.names]
    line = header.line + 1
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if any(stripped[len(names) :]):
                raise csv.Error(f"{len(cells)} cells under {len(names)} column names")
            if any(stripped) and stripped != names:  # joined files repeat their header
                yield _record(names, cells, header.required)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace("\t", "\\t")
        raise HoloQAError(f"line {line}: {cause}; check the row's quotes") from error


def _record(names: list[str], cells: list[str], required: str) -> Record:
    # A row that stops before its answer may have been cut short, so it is not made unanswerable.
    matched = match_names(tuple(names))
    blanks = {matched["question"]: "", matched[required]: ""}
    record = Record.of(blanks | dict(zip(names, cells, strict=False)), required)
    if (
        record.answers
        and record.answers.startswith(_STRUCTURE_STARTS)
        and record.answers not in (record.context or "")
    ):
        record.answers = _structure(record.answers)
    return record


def _structure(cell: str) -> object:
    with suppress(HoloQAError):
        return [value for _, value in parse_values([cell])]
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return [ast.literal_eval(cell)]  # which builds only plain values, and runs nothing
    return cell
