"""CSV and TSV, as spreadsheets and programs save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from holoqa.decoding import read_text
from holoqa.errors import HoloQAError
from holoqa.formats.tables import table_blocks
from holoqa.formats.tables.grids import GridCell, check_cell_count
from holoqa.limits import MAX_DECOMPRESSED_BYTES
from holoqa.text.blocks import Anchor, Part

_SEPARATORS = "\t;|,"  # a comma is the likeliest to be mere text, so it loses a tie
_DECLARATION = re.compile(r'"?sep=([^\w\r\n"])"?[^\w\r\n]*+(?:\r\n?|\n)', re.IGNORECASE)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros
_PIECES = re.compile(r'[^"\\]+|.')
_N_SAMPLE_ROWS = 200
_EMPTY = GridCell("")


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    text = read_text(path)
    # The default refuses long cells, and can only be changed for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DECOMPRESSED_BYTES))
    declared = _DECLARATION.match(text)
    start = declared.end() if declared else 0
    separator = declared[1] if declared else _separator(text, path.suffix.lower() == ".tsv")
    yield Part(table_blocks(_grid(text, start, separator), is_delimited=True), source=text)


def _separator(text: str, is_tsv: bool) -> str:
    """Return the one that divides most rows, and divides them most evenly."""
    lines = list(islice(filter(str.strip, io.StringIO(text, newline="")), _N_SAMPLE_ROWS))

    def score(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total() + max(widths.values(), default=0)

    best = max(_SEPARATORS, key=score)
    is_one_column = score(best) <= len(list(csv.reader(lines))) // 2
    return "\t" if is_one_column or (is_tsv and "\t" in text) else best


def _grid(text: str, start: int, separator: str) -> list[list[GridCell]]:
    """Try the usual quoting, then that of programs which escape quotes or, in TSV, ignore them."""
    other = {"quoting": csv.QUOTE_NONE} if separator == "\t" else {"escapechar": "\\"}
    errors = []
    for quoting in ({}, other):
        rows = partial(_rows, text, start, delimiter=separator, **quoting)
        try:
            for n_cells in accumulate(len(values) or 1 for values, _, _ in rows()):
                check_cell_count(n_cells)
        except csv.Error as error:
            errors.append(error)
        else:
            return [list(_cells(text, *row)) for row in rows()]
    raise HoloQAError(str(errors[0]))


def _rows(text: str, start: int, **dialect: Any) -> Iterator[tuple[list[str], int, int]]:
    """Yield each row's values, and where it starts and ends."""
    file = io.StringIO(text, newline="")
    file.seek(start)
    reader = csv.reader(file, strict=True, skipinitialspace=True, **dialect)
    n_lines = n_skipped = int(start > 0)
    try:
        for values in reader:
            yield values, start, (start := file.tell())
            n_lines = n_skipped + reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {n_lines + 1}: quotes do not pair up") from error


def _cells(text: str, values: list[str], start: int, end: int) -> Iterator[GridCell]:
    """Yield the cells of the row ``text[start:end]``, each with the way back to it."""
    for value in map(str.strip, values):
        if formula := _TEXT_FORMULA.fullmatch(value):
            value = formula[1].strip()
        anchors, position = [], 0
        # A quote or backslash may be stored as two characters, so what follows is found afresh.
        for piece in _PIECES.findall(value):
            start = max(text.find(piece, start, end), start)
            anchors.append(Anchor(position, start, start + len(piece)))
            position, start = position + len(piece), start + len(piece)
        yield GridCell(value, anchors=(*anchors,)) if value else _EMPTY
