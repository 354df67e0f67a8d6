"""Divide a grid into titles, fields and tables, and label each value with its column's name."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import batched

from holoqa.formats.tables.grids import GridCell, Row
from holoqa.formats.tables.headers import (
    MAX_LABEL_CHARACTERS,
    column_labels,
    has_only_names,
    is_fields,
    is_marked,
    leading_header,
    stands_out,
    texts,
)
from holoqa.text.blocks import Anchor, Block, Cell, Kind

_N_ROWS_COMPARED = 12


class GridReader:
    """Reads down a grid, in which one table may follow another."""

    def __init__(self, rows: list[Row], caption: str, page: int | None, is_delimited: bool) -> None:
        self._rows: list[Row] = []
        self._after_gap: set[int] = set()
        for row in rows:
            if not row:
                self._after_gap.add(len(self._rows))
            elif not all(slot.is_from_above for slot in row):
                self._rows.append(row)
        self._caption, self._page, self._is_delimited = caption, page, is_delimited
        self._index = 0  # of the next row to read

    def blocks(self) -> Iterator[Block]:
        """Yield each table's rows, after any titles, notes and fields above it."""
        while self._index < len(self._rows):
            title = ""
            while self._index < len(self._rows) and self._is_above_table():
                row = self._rows[self._index]
                self._index += 1
                title = title or _title(row)
                yield from self._unlabelled(row, self._caption)
            if self._index < len(self._rows):
                yield from self._table(title)

    def _ahead(self, start: int) -> list[Row]:
        """Return a few rows from ``start``, up to a gap that may end their table."""
        stop = start + _N_ROWS_COMPARED
        gaps = (index for index in range(start + 2, stop) if index in self._after_gap)
        return self._rows[start : next(gaps, stop)]

    def _is_above_table(self) -> bool:
        """Say whether the next row is a title, a note or fields."""
        row, *below = self._rows[self._index : self._index + _N_ROWS_COMPARED]
        is_indented = bool(below) and row[0].column > below[0][0].column
        if len(row) == 1:
            ahead = self._ahead(self._index)
            if row[0].cell.n_columns > 1:
                return not (is_indented and len(leading_header(ahead)) > 1)
            is_narrow = max(map(len, ahead)) == 2  # so that it may name the only column of values
            return not (is_indented and is_narrow and stands_out(row, ahead[1:]))
        if is_fields(row):
            return True
        if is_marked(row) or is_indented or row[-1].columns.stop - row[0].column > len(row):
            return False
        # A short row, such as "Printed | 3 May", above a wider table that has its own header.
        wider = next((n for n, other in enumerate(below) if len(other) > len(row)), None)
        if wider is None or not has_only_names(below[wider]):
            return False
        start = self._index + 1 + wider
        first, *rest = self._ahead(start)
        if not is_marked(first) and rest and max(map(len, rest)) <= len(row):
            return False  # it is one wide row, and no table
        is_header = is_marked(first) or stands_out(first, rest)
        return (wider == 0 or len(row) == 2) and (is_header or len(first) >= 2 * len(row))

    def _table(self, title: str) -> Iterator[Block]:
        header = leading_header(self._ahead(self._index))
        labels = column_labels(header)
        start = self._index + len(header)
        later = range(start + 1, len(self._rows))
        ends = (index for index in later if self._begins_another(index, start, labels))
        self._index = next(ends, len(self._rows))
        body = self._rows[start : self._index]
        caption = whole_caption = _caption(self._caption, title)
        if header and _says_more_than_names(header, body):
            yield from (self._row(row, {}, caption) for row in header)
        repeats = [texts(row) for row in header]
        shifted = _shifted_rows(header, body) if self._is_delimited else set()
        for index, row in enumerate(body, start):
            if len(row) == 1 and (not labels or self._is_across(index, labels)):
                caption = _caption(whole_caption, _title(row))
                yield from self._unlabelled(row, "")
            elif not labels:
                yield from self._unlabelled(row, caption)
            elif index - start in shifted:
                yield self._row(row, {}, caption)
            elif texts(row) not in repeats:
                yield self._row(row, labels, caption)

    def _is_across(self, index: int, labels: dict[int, str]) -> bool:
        """Say whether a cell alone in its row names a group of rows, or is a note."""
        column, cell, *_ = self._rows[index][0]
        is_wide = 2 * cell.n_columns > len(labels) and cell.n_columns > 1
        return column - 1 not in labels and (is_wide or cell.is_header or index in self._after_gap)

    def _begins_another(self, index: int, start: int, labels: dict[int, str]) -> bool:
        """Say whether a row is the title or header of another table than the one at ``start``."""
        is_after_gap = index in self._after_gap
        if not is_after_gap and not is_marked(self._rows[index]):
            return False
        ahead = self._rows[index : index + _N_ROWS_COMPARED]
        n_titles = next((n for n, row in enumerate(ahead) if len(row) > 1), None)
        if n_titles is None:
            return False
        row, *below = self._ahead(index + n_titles)
        above = self._rows[max(start, index - _N_ROWS_COMPARED) : index]
        if is_fields(row) and row[0].cell.text.endswith(":"):
            return is_after_gap
        if not below or not has_only_names(row):
            return False
        if is_marked(row):
            return not is_marked(below[-1])
        if not is_after_gap:
            return False
        if stands_out(row, below) or (labels and stands_out(row, above)):
            return True
        columns = {slot.column for slot in row}
        if not labels:
            return len(row) > max(map(len, above))
        return not columns <= labels.keys() or (n_titles > 0 and len(row) < min(map(len, above)))

    def _unlabelled(self, row: Row, caption: str) -> Iterator[Block]:
        cells = [slot.cell for slot in row]
        are_short = all(len(cell.text) <= MAX_LABEL_CHARACTERS for cell in cells[::2])
        is_pair = len(row) == 2 and has_only_names(row[:1]) and not is_marked(row)
        if len(row) == 1:
            yield Block(Kind.PARAGRAPH, cells[0].text, page=self._page, anchors=cells[0].anchors)
        elif are_short and (is_pair or is_fields(row)):
            for label, value in batched(cells, 2, strict=True):
                separator = " " if label.text.endswith(":") else ": "
                name = label.text.removesuffix(":").rstrip()
                block = self._joined(Kind.FIELD, [("", label), (name, value)], separator, caption)
                yield replace(block, cells=block.cells[1:])
        else:
            yield self._row(row, {}, caption)

    def _row(self, row: Row, labels: dict[int, str], caption: str) -> Block:
        labelled = [(_label(slot.columns, labels), slot.cell) for slot in row]
        return self._joined(Kind.ROW, labelled, " | ", caption)

    def _joined(
        self, kind: Kind, labelled: list[tuple[str, GridCell]], separator: str, caption: str
    ) -> Block:
        cells: list[Cell] = []
        anchors: list[Anchor] = []
        offset = 0
        for label, cell in labelled:
            cells.append(Cell(label, offset, offset + len(cell.text)))
            for anchor in cell.anchors:
                anchors.append(anchor._replace(position=offset + anchor.position))
            offset += len(cell.text) + len(separator)
        text = separator.join(cell.text for _, cell in labelled)
        return Block(
            kind, text, page=self._page, cells=(*cells,), caption=caption, anchors=(*anchors,)
        )


def _says_more_than_names(header: list[Row], body: list[Row]) -> bool:
    """Say whether text would be lost if a header served only to label the rows below it."""
    first, *more = header
    if not (more or is_marked(first) or stands_out(first, body[:_N_ROWS_COMPARED])):
        return True  # it may be a row like any other
    filled = {slot.column for row in body if len(row) > 1 for slot in row}
    return any(
        len(slot.cell.text) > MAX_LABEL_CHARACTERS or filled.isdisjoint(slot.columns)
        for row in header
        for slot in row
    )


def _shifted_rows(header: list[Row], body: list[Row]) -> set[int]:
    """Return the rows with more cells than the header, apart from empty ones that all have."""
    width = max((row[-1].row_length for row in header), default=0)
    usual = min((row[-1].row_length for row in body if len(row) > 1), default=0)
    return {
        index
        for index, row in enumerate(body)
        if row[-1].column >= width or row[-1].row_length > max(width, usual)
    }


def _label(columns: range, labels: dict[int, str]) -> str:
    """Return the name of a cell's column, or the names of all those that it is merged across."""
    if len(columns) == 1:
        return labels.get(columns.start, "")
    return ", ".join(dict.fromkeys(labels[column] for column in columns if column in labels))


def _title(row: Row) -> str:
    text = row[0].cell.text
    return text if len(row) == 1 and len(text) <= MAX_LABEL_CHARACTERS else ""


def _caption(outer: str, inner: str) -> str:
    return ": ".join(filter(None, (outer[: 2 * MAX_LABEL_CHARACTERS], inner))) if inner else outer
