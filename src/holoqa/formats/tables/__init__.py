"""The tables of every format: from a grid of cells to rows that know their column names."""

from collections.abc import Iterator, Sequence

from holoqa.formats.tables.grids import GridCell, place_cells, split_side_by_side
from holoqa.formats.tables.rows import GridReader
from holoqa.text.blocks import Block

__all__ = ["GridCell", "table_blocks"]


def table_blocks(
    grid: Sequence[Sequence[GridCell]],
    caption: str = "",
    page: int | None = None,
    *,
    is_delimited: bool = False,
) -> Iterator[Block]:
    """Yield a table's rows, and any titles, notes, fields and other tables that share its grid.

    :param is_delimited: Whether a separator within a value would have moved the cells after it.
    """
    for rows in split_side_by_side(list(place_cells(grid))):
        yield from GridReader(rows, caption, page, is_delimited).blocks()
