"""Put a table's cells in their rows and columns, merged ones included."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_CELLS
from holoqa.text.blocks import Anchor


@dataclass(frozen=True, slots=True)
class GridCell:
    """A cell as a file gives it. One that is merged is given once, where it begins, as in HTML.

    :param text: As it is shown, with no white space at either end; it may be empty.
    :param is_header: Whether the file marks it as one.
    :param anchors: As for a block.
    """

    text: str
    is_header: bool = False
    n_rows: int = 1
    n_columns: int = 1
    anchors: tuple[Anchor, ...] = ()


class Slot(NamedTuple):
    """A cell in one of the rows that it covers, from ``column`` on.

    :param row_length: How many cells the file gives for the row it begins in, empty ones too.
    """

    column: int
    cell: GridCell
    is_from_above: bool
    row_length: int

    @property
    def columns(self) -> range:
        """The columns that it covers."""
        return range(self.column, self.column + self.cell.n_columns)


type Row = list[Slot]
"""The cells that have text, from left to right."""


def place_cells(grid: Sequence[Sequence[GridCell]]) -> Iterator[Row]:
    """Yield each row with the cells that are merged down into it."""
    _check_size(grid)
    merged: list[tuple[Slot, int]] = []  # each with the row at which it ends
    for number, cells in enumerate(grid):
        merged = [(slot, end) for slot, end in merged if end > number]
        row = [slot for slot, _ in merged if slot.cell.text]
        taken = {column for slot, _ in merged for column in slot.columns}
        column = 0
        for cell in cells:
            while column in taken:
                column += 1
            if cell.text:
                row.append(Slot(column, cell, False, len(cells)))
            if cell.n_rows > 1:
                merged.append((Slot(column, cell, True, len(cells)), number + cell.n_rows))
            column += cell.n_columns
        yield sorted(row, key=lambda slot: slot.column) if taken else row


def _check_size(grid: Sequence[Sequence[GridCell]]) -> None:
    n_cells = n_repeated = 0
    for number, cells in enumerate(grid):
        for cell in cells:
            n_rows = min(cell.n_rows, len(grid) - number)
            n_cells += n_rows * cell.n_columns
            n_repeated += (n_rows - 1) * len(cell.text)
        check_cell_count(n_cells)
    if n_repeated > MAX_DOCUMENT_BYTES:
        raise HoloQAError(f"merged cells expand past the limit of {MAX_DOCUMENT_BYTES:,} bytes")


def check_cell_count(n_cells: int) -> None:
    """Refuse a table with too many cells."""
    if n_cells > MAX_TABLE_CELLS:
        raise HoloQAError(f"has a table past the limit of {MAX_TABLE_CELLS:,} cells")


def split_side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Divide a grid at the empty columns that have a table of its own to their right."""
    used = {column for row in rows if len(row) > 1 for slot in row for column in slot.columns}
    starts = sorted(column for column in used if column - 1 not in used)
    if len(starts) < 2:
        return [rows]
    bands = list(zip(starts, _bands(rows, starts), strict=True))
    cuts = [start for (_, left), (start, right) in pairwise(bands) if _are_apart(left, right)]
    return [list(_with_gaps(band)) for band in _bands(rows, [starts[0], *cuts])]


def _bands(rows: list[Row], starts: list[int]) -> list[dict[int, Row]]:
    """Return the rows, by number, of the columns from each start up to the next."""
    bands: list[dict[int, Row]] = [{} for _ in starts]
    for number, row in enumerate(rows):
        for slot in row:
            bands[bisect_right(starts, slot.column, lo=1) - 1].setdefault(number, []).append(slot)
    return bands


def _are_apart(left: dict[int, Row], right: dict[int, Row]) -> bool:
    """Say whether rows fail to line up, as they would across an empty column of one table."""
    on_left, on_right = ([n for n, row in band.items() if len(row) > 1] for band in (left, right))
    if len(on_left) < 2 or len(on_right) < 2:
        return False
    return min(right) > on_left[0] or sum(number not in left for number in on_right) > 1


def _with_gaps(band: dict[int, Row]) -> Iterator[Row]:
    for number, row in band.items():
        if number - 1 not in band:
            yield []
        yield row
