"""CSV and TSV, as spreadsheets and programs save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from holoqa.decoding import read_text
from holoqa.errors import HoloQAError
from holoqa.formats.grids import GridCell, check_cell_count
from holoqa.formats.tables import table_blocks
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
    yield Part(table_blocks(_grid(text, start, separator)), source=text)


def _separator(text: str, is_tsv: bool) -> str:
    """Return the one that divides most rows, and divides them most evenly."""
    lines = list(islice(filter(str.strip, io.StringIO(text, newline="")), _N_SAMPLE_ROWS))

    def score(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total() + max(widths.values(), default=0)

    best = max(_SEPARATORS, key=score)
    return "\t" if is_tsv and ("\t" in text or score(best) < 2 * len(lines)) else best


def _grid(text: str, start: int, separator: str) -> list[list[GridCell]]:
    """Try the usual quoting, then that of programs which escape quotes or, in TSV, ignore them."""
    try:
        return list(_rows(text, start, delimiter=separator))
    except csv.Error as error:
        other = {"quoting": csv.QUOTE_NONE} if separator == "\t" else {"escapechar": "\\"}
        try:
            return list(_rows(text, start, delimiter=separator, **other))
        except csv.Error:
            raise HoloQAError(str(error)) from error


def _rows(text: str, start: int, **dialect: Any) -> Iterator[list[GridCell]]:
    lines = io.StringIO(text[start:], newline="").readlines()
    offsets = list(accumulate(map(len, lines), initial=start))
    reader = csv.reader(lines, strict=True, skipinitialspace=True, **dialect)
    n_lines = n_cells = 0
    try:
        for values in reader:
            check_cell_count(n_cells := n_cells + max(len(values), 1))
            yield list(_cells(values, text, offsets[n_lines], offsets[reader.line_num]))
            n_lines = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {n_lines + 1 + bool(start)}: quotes do not pair up") from error


def _cells(values: list[str], text: str, start: int, end: int) -> Iterator[GridCell]:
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
