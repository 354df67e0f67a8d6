"""Tell an HTML table of data from one that only lays a page out, and read its rows."""

from dataclasses import replace
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from holoqa.formats.html.elements import number_in
from holoqa.formats.html.inline import Box
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.formats.tables.grids import place_cells
from holoqa.formats.tables.headers import stands_out
from holoqa.text.blocks import Kind

_MAX_DATA_NESTING = 2  # levels of tables inside a table of data
_MAX_CELL_BLOCKS = 8  # in a table that marks no header
_MAX_CELL_CHARACTERS = 2000
_COLUMN_SPANS, _ROW_SPANS = range(1, 1001), range(65535)  # what HTML allows


class _Cell(NamedTuple):
    boxes: slice
    is_header: bool
    n_rows: int
    n_columns: int


class Table:
    """Notes which of the page's ``boxes`` are in which cell, as they are laid out."""

    def __init__(
        self, boxes: list[Box], caption: str, outer: Table | None, is_for_layout: bool
    ) -> None:
        self._boxes, self._start = boxes, len(boxes)
        self._caption, self._outer, self._is_for_layout = caption, outer, is_for_layout
        self._rows: list[list[_Cell]] = []
        self._nesting = 0

    def add_row(self) -> None:
        """Begin a row."""
        self._rows.append([])

    def add_cell(self, node: LexborNode, tag: str, start: int) -> None:
        """Note that the boxes from ``start`` on are a cell, or the table's caption."""
        if tag == "caption":
            self._caption = self._boxes[start].block.text if self._boxes[start:] else self._caption
        elif self._rows:
            section = node.parent and node.parent.parent
            is_header = tag == "th" or bool(section and section.tag == "thead")
            n_rows = number_in(node.attributes, "rowspan", 1, _ROW_SPANS) or _ROW_SPANS[-1]
            n_columns = number_in(node.attributes, "colspan", 1, _COLUMN_SPANS)
            cell = _Cell(slice(start, len(self._boxes)), is_header, n_rows, n_columns)
            self._rows[-1].append(cell)

    def close(self) -> None:
        """Put rows in place of the cells' boxes, if this is a table of data."""
        if self._outer:
            self._outer._nesting = max(self._outer._nesting, self._nesting + 1)
        if self._is_for_layout or self._nesting > _MAX_DATA_NESTING or not self._holds_data():
            return
        grid = [[self._grid_cell(cell, row) for cell in row] for row in self._rows]
        others, done = list[Box](), self._start
        for cell in (cell for row in self._rows for cell in row):
            others += self._boxes[done : cell.boxes.start]
            done = cell.boxes.stop
        others += self._boxes[done:]
        self._boxes[self._start :] = [
            *others,
            *map(Box, table_blocks(_with_labels(grid), self._caption)),
        ]

    def _holds_data(self) -> bool:
        rows = [[self._boxes[cell.boxes] for cell in row] for row in self._rows]
        if all(sum(map(bool, row)) < 2 for row in rows):
            return False
        if len(rows) > 1 and any(cell.is_header for row in self._rows for cell in row):
            return True
        cells = [boxes for row in rows for boxes in row if boxes]
        is_menu = all(box.n_menu_links for boxes in cells for box in boxes)
        return not is_menu and not any(map(_is_page_content, cells))

    def _grid_cell(self, cell: _Cell, row: list[_Cell]) -> GridCell:
        boxes = self._boxes[cell.boxes]
        # Word processors export a header row as bold text.
        is_bold = row is self._rows[0] and bool(boxes) and all(box.is_bold for box in boxes)
        text = "\n".join(box.block.text for box in boxes)
        return GridCell(text, cell.is_header or is_bold, cell.n_rows, cell.n_columns)


def _with_labels(grid: list[list[GridCell]]) -> list[list[GridCell]]:
    """Mark the first of two columns as labels, unless something shows a header above them."""
    if max(map(len, grid)) != 2 or any(cell.is_header for row in grid for cell in row):
        return grid
    pairs = [row for row in place_cells(grid) if len(row) == 2]
    if not pairs or stands_out(pairs[0], pairs[1:]):
        return grid
    return [[replace(row[0], is_header=True), row[1]] if len(row) == 2 else row for row in grid]


def _is_page_content(boxes: list[Box]) -> bool:
    blocks = [box.block for box in boxes]
    if len(blocks) == 1:
        return blocks[0].kind is Kind.CODE and "\n" in blocks[0].text  # beside its line numbers
    return (
        len(blocks) > _MAX_CELL_BLOCKS
        or sum(len(block.text) for block in blocks) > _MAX_CELL_CHARACTERS
        or any(block.kind in (Kind.HEADING, Kind.ROW, Kind.FIELD) for block in blocks)
        or all(box.n_menu_links for box in boxes)
    )
