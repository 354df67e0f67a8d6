"""Tell headings, list items and captions among a document's regions, and make blocks of all."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from holoqa.formats.conventions import SENTENCE_END, field_cells
from holoqa.formats.pdf.headings import (
    FIGURE_CAPTION,
    TABLE_CAPTION,
    Heading,
    as_heading,
    heading_levels,
)
from holoqa.formats.pdf.hyphens import Dehyphenator
from holoqa.formats.pdf.margins import remove_contents, remove_line_numbers, remove_running_text
from holoqa.formats.pdf.pages import Page
from holoqa.formats.pdf.paragraphs import (
    BULLET,
    ITEM,
    find_regions,
    is_same_size,
    usual_leading,
)
from holoqa.formats.pdf.spans import Span
from holoqa.formats.pdf.tables import Cell, Table
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.text import blocks
from holoqa.text.blocks import Block, Kind

_MAX_NOTES = 20  # footnotes and captions between the two parts of a paragraph


@dataclass(slots=True)
class _Element:
    """A table, or a paragraph that may go on over later pages.

    :param page_starts: The index in ``lines`` at which each later page begins.
    """

    page: int
    lines: list[Span]
    table: Table | None = None
    is_marginal: bool = False
    page_starts: list[int] = field(default_factory=list)

    @property
    def is_text(self) -> bool:
        return not (self.table or self.is_marginal) and self.lines[0].label is None


class Layout:
    """A document's pages, read with what they have in common: type sizes, leading, spelling."""

    def __init__(self, pages: list[Page]) -> None:
        sizes = Counter({0.0: 0})
        for page in pages:
            remove_line_numbers(page)
            for span in page.spans:
                sizes[round(span.size, 1)] += len(span.text)
        self._body_size = sizes.most_common(1)[0][0]
        running = remove_running_text(pages, self._body_size)
        remove_contents(pages)
        self._leading = usual_leading([page.spans for page in pages])
        self._dehyphenator = Dehyphenator(span.text for page in pages for span in page.spans)
        self._elements: list[_Element] = []
        for page in pages:
            for element in self._read(page):
                self._append(element)
            marginal = running.get(page.number, [])
            self._elements += (_Element(page.number, [span], is_marginal=True) for span in marginal)

    def blocks(self) -> Iterator[Block]:
        """Yield the document's blocks."""
        elements = self._elements
        headings = {n: one for n, one in enumerate(map(self._heading, elements)) if one}
        levels = dict(zip(headings, heading_levels([*headings.values()]), strict=True))
        indents: list[float] = []  # of the list items that are open
        for index, element in enumerate(elements):
            first, page = element.lines[0], element.page
            if element.table:
                yield from self._table_blocks(index, element.table)
                continue
            text, starts = self._dehyphenator.join(line.text for line in element.lines)
            breaks = tuple(starts[line] for line in element.page_starts)
            marker = ITEM.match(text) if element.is_text and index not in levels else None
            if first.label:
                yield blocks.field(first.label, text, page)
            elif marker and marker.end() < len(first.text):
                indents = [*(left for left in indents if _is_nested(first, left)), first.left]
                start = marker.end() if BULLET.match(text) else 0
                breaks = tuple(at - start for at in breaks)
                yield Block(Kind.ITEM, text[start:], len(indents), page, breaks)
            else:
                indents = []
                is_line = len(element.lines) == 1 and not TABLE_CAPTION.match(text)
                if index in levels:
                    yield Block(Kind.HEADING, text, levels[index], page, breaks)
                elif is_line and (cells := field_cells(text)):
                    yield Block(Kind.FIELD, text, page=page, cells=cells)
                else:
                    yield Block(Kind.PARAGRAPH, text, 0, page, breaks)

    def _read(self, page: Page) -> Iterator[_Element]:
        regions = find_regions(page.spans, page.graphics, self._leading)
        yield from (_Element(page.number, region.spans, region.table) for region in regions)
        for spans in page.turned:
            for region in find_regions(spans, None, self._leading):
                yield _Element(page.number, region.spans, region.table, is_marginal=True)

    def _append(self, element: _Element) -> None:
        """Add an element, or go on with the paragraph that the last column left unfinished."""
        elements = self._elements
        for index in reversed(range(max(0, len(elements) - _MAX_NOTES), len(elements))):
            earlier = elements[index]
            if self._goes_on(earlier, element):
                if element.page > earlier.page + len(earlier.page_starts):
                    earlier.page_starts.append(len(earlier.lines))
                earlier.lines += element.lines
                # What came between goes first, so that pages stay in order.
                if all(other.page == earlier.page for other in elements[index:]):
                    elements.append(elements.pop(index))
                return
            is_note = earlier.lines[0].size < 0.95 * element.lines[0].size
            if not (earlier.is_marginal or is_note or FIGURE_CAPTION.match(earlier.lines[0].text)):
                break
        elements.append(element)

    def _goes_on(self, earlier: _Element, element: _Element) -> bool:
        last, line = earlier.lines[-1], element.lines[0]
        turned = element.page - earlier.page - len(earlier.page_starts)
        is_next_column = turned == 0 and line.baseline < last.baseline and line.left > last.right
        if not (earlier.is_text and element.is_text and (turned == 1 or is_next_column)):
            return False
        if SENTENCE_END.search(last.text) or ITEM.match(line.text) or not is_same_size(last, line):
            return False
        if line.text[0].islower():
            return last.is_prose or len(earlier.lines) > 1
        widest = max(span.right - span.left for span in (*earlier.lines[-3:], line))
        is_full = last.right - last.left > 0.8 * max(widest, 15 * last.size)
        is_heading = self._heading(earlier) or self._heading(element)
        return is_full and last.is_prose and not is_heading

    def _heading(self, element: _Element) -> Heading | None:
        return as_heading(element.lines, self._body_size) if element.is_text else None

    def _caption(self, index: int) -> str:
        """Return the caption over the table at ``index``, or else the one under it."""
        for other in (
            *self._elements[max(0, index - 1) : index],
            *self._elements[index + 1 : index + 2],
        ):
            if not other.table and TABLE_CAPTION.match(other.lines[0].text):
                return self._dehyphenator.join(line.text for line in other.lines)[0]
        return ""

    def _table_blocks(self, index: int, table: Table) -> Iterator[Block]:
        page = self._elements[index].page
        if earlier := self._table_before(index, page):
            table.continue_from(earlier)
        is_all_bold = all(span.is_bold for span in table.spans)
        grid = [
            self._row(row, len(table.columns), can_stand_out=not is_all_bold) for row in table.rows
        ]
        table.caption = self._caption(index) or (table.beginning or table).caption
        return table_blocks(grid, table.caption, page)

    def _table_before(self, index: int, page: int) -> Table | None:
        """Return the table that ends the last page, if the one at ``index`` begins its own."""
        between: list[Span] = []
        for other in reversed(self._elements[max(0, index - _MAX_NOTES) : index]):
            if other.table:
                # Footnotes may come between the two, and so may the end of a cell that was cut.
                earlier = other.table.beginning or other.table
                size, indent = other.lines[-1].size, earlier.columns[0].right
                is_next = all(line.size < 0.95 * size or line.left > indent for line in between)
                return earlier if is_next and other.page == page - 1 else None
            if not other.is_marginal:
                between.append(other.lines[0])
        return None

    def _row(self, row: list[Cell], n_columns: int, *, can_stand_out: bool) -> list[GridCell]:
        is_header = (
            can_stand_out
            and len(row) > 1
            and all(span.is_bold for cell in row for span in cell.spans)
        )
        cells: list[GridCell] = []
        column = 0
        for cell, following in pairwise((*row, None)):
            assert cell
            stop = min(cell.columns.stop, following.columns.start if following else n_columns)
            text, _ = self._dehyphenator.join(span.text for span in cell.spans)
            if marker := BULLET.match(text):
                text = text[marker.end() :] or text
            cells += [GridCell("")] * (cell.columns.start - column)
            cells.append(GridCell(text, is_header, n_columns=max(1, stop - cell.columns.start)))
            column = cell.columns.start + cells[-1].n_columns
        return cells


def _is_nested(item: Span, outer_left: float) -> bool:
    """Say whether an item is indented under another, and not in the next column."""
    return item.size / 2 < item.left - outer_left < 8 * item.size
