"""Turn anydoc's document model into blocks.

That model has no hidden text, superscripts or pages, so each format is edited before it is
converted: text that is hidden becomes struck, superscripts alone are italic, and a slide or sheet
begins with the heading that :func:`page_mark` gives.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, takewhile
from operator import attrgetter
from string import ascii_lowercase

import anydoc

from holoqa.errors import HoloQAError
from holoqa.formats.conventions import typed_blocks
from holoqa.formats.lists import check_box, roman
from holoqa.formats.office.package import DAMAGED
from holoqa.formats.office.runs import BREAK, Run, shown_text
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.limits import MAX_XML_NODES
from holoqa.text.blocks import Block, Kind, Part

MARK = "\ufdd0"  # a code point that Unicode keeps for a program's own use
_PAGE_MARK = re.compile(rf"{MARK}(\d{{1,9}}) ?(.*)", re.DOTALL)
_PROSE = re.compile(r".{200,}\.", re.DOTALL)  # which is no heading, whatever its style


def page_mark(number: int, title: str = "") -> str:
    """Return the text of a heading that begins a slide or sheet."""
    return f"{MARK}{number} {title}"


def pages(blocks: Iterable[Block]) -> Iterator[Part]:
    """Yield each slide or sheet apart, so that one's headings say nothing of the next."""
    for _, group in groupby(blocks, attrgetter("page")):
        yield Part(list(group))


def parse(data: bytes, name: anydoc.Format) -> anydoc.Document:
    """Run the converter. Unlike its Markdown functions, this one has no hosted mode."""
    try:
        return anydoc.to_document(data, name)
    except anydoc.EncryptedError as error:
        raise HoloQAError("encrypted") from error
    except anydoc.ResourceLimitError as error:
        if error.limit == "max_xml_nodes":
            raise HoloQAError(f"has XML past the limit of {MAX_XML_NODES:,} nodes") from error
        raise HoloQAError(f"past a limit of the converter ({error.limit})") from error
    except anydoc.ConvertError as error:
        raise HoloQAError(DAMAGED) from error


def convert(
    data: bytes, name: anydoc.Format, inserts: dict[str, list[Block]] | None = None
) -> Iterator[Block]:
    """Yield a file's blocks, with those of ``inserts`` in place of a paragraph that is its key."""
    document = parse(data, name)
    walker = _Walker({note.id: note.blocks for note in document.notes}, inserts or {})
    for block in walker.blocks(document.blocks):
        if block.kind is Kind.HEADING:
            yield from walker.notes()
        yield block
    yield from walker.notes()


class _Walker:
    """Goes through a document in order, and keeps its notes for the end of their section."""

    def __init__(
        self, notes: dict[str, list[anydoc.Block]], inserts: dict[str, list[Block]]
    ) -> None:
        self._notes, self._inserts = notes, inserts
        self._cited: list[anydoc.Block] = []
        self._page: int | None = None

    def notes(self) -> list[Block]:
        cited, self._cited = self._cited, []
        return list(self.blocks(cited, is_nested=True))

    def blocks(
        self, blocks: list[anydoc.Block], depth: int = 0, *, is_nested: bool = False
    ) -> Iterator[Block]:
        """Yield blocks. A paragraph nested in an item, cell or note is never more than that."""
        for block in blocks:
            if (content := block.content) is not None:
                yield from self._paragraph(list(self._runs(content)), block.level, is_nested)
            elif block.list:
                yield from self._items(block.list, depth + 1)
            elif block.table:
                yield from self._table(block.table.grid, is_nested)
            elif block.blocks:
                yield from self.blocks(block.blocks, depth, is_nested=True)
            elif text := (block.text or "").strip():
                yield Block(Kind.CODE, text, page=self._page)

    def _runs(self, inlines: list[anydoc.Inline]) -> Iterator[Run]:
        for inline in inlines:
            match inline.kind:
                case "text" if (style := inline.style) and not style.strike:
                    yield Run(inline.text or "", style.bold, style.italic)
                case "link":
                    yield from self._runs(inline.content or [])
                case "math":
                    yield Run(inline.text or "")
                case "line_break":
                    yield Run("\n")
                case "checkbox":
                    yield Run(check_box(bool(inline.checked)))
                case "note_ref":
                    self._cited += self._notes.pop(inline.note_id or "", [])
                    yield Run(BREAK)

    def _paragraph(self, runs: list[Run], level: int | None, is_nested: bool) -> Iterator[Block]:
        text = shown_text(runs)
        if text in self._inserts:
            yield from self._inserts.pop(text)
            return
        if level and (mark := _PAGE_MARK.fullmatch(text)):
            self._page, text = int(mark[1]), mark[2]
        if level and text and not _PROSE.fullmatch(text):
            yield Block(Kind.HEADING, " ".join(text.split()), level, self._page)
        elif text and is_nested:
            yield Block(Kind.PARAGRAPH, text, page=self._page)
        elif text:
            first_line = takewhile(lambda run: run.text != "\n", runs)
            yield from typed_blocks(text, _is_bold(first_line), self._page)

    def _items(self, items: anydoc.List, depth: int) -> Iterator[Block]:
        for number, item in enumerate(items.items, items.start):
            label = (
                ""
                if items.marker == "bullet"
                else item.marker_label or _label(number, items.marker)
            )
            for block in self.blocks(item.blocks, depth, is_nested=True):
                if block.kind is Kind.PARAGRAPH:
                    text, label = f"{label} {block.text}".lstrip(), ""
                    yield Block(Kind.ITEM, text, depth, self._page)
                else:
                    yield block

    def _table(self, grid: list[list[anydoc.CellSlot]], is_nested: bool) -> Iterator[Block]:
        rows = [[cell for slot in row if (cell := slot.cell)] for row in grid]
        if _is_layout(rows):
            for cell in chain.from_iterable(rows):
                yield from self.blocks(cell.blocks, is_nested=is_nested)
        else:
            cells = [[self._cell(cell) for cell in row] for row in rows]
            yield from table_blocks(cells, page=self._page)

    def _cell(self, cell: anydoc.Cell) -> GridCell:
        blocks = cell.blocks
        text = "\n".join(block.text for block in self.blocks(blocks, is_nested=True))
        is_header = all(
            block.level or (block.content is not None and _is_bold(self._runs(block.content)))
            for block in blocks
        )
        return GridCell(text, is_header, cell.row_span, cell.col_span)


def _is_layout(rows: list[list[anydoc.Cell]]) -> bool:
    """Say whether a table only places things on the page, or frames them."""
    if all(len(row) < 2 for row in rows):
        return True
    for cell in chain.from_iterable(rows):
        kinds = [block.kind for block in cell.blocks]
        if len(rows) == 1 and (len(kinds) > 1 or "list" in kinds):
            return True
        if len(rows) < 3 and ("table" in kinds or "heading" in kinds[:-1]):
            return True
    return False


def _is_bold(runs: Iterable[Run]) -> bool:
    return all(run.is_bold for run in runs if run.text.strip(f" \n{BREAK}"))


def _label(number: int, marker: str) -> str:
    label = str(number)
    if marker.endswith("alpha") and 0 < number < 1000:
        n_rounds, index = divmod(number - 1, len(ascii_lowercase))
        label = ascii_lowercase[index] * (n_rounds + 1)
    elif marker.endswith("roman"):
        label = roman(number)
    return f"{label.upper() if marker.startswith('upper') else label}."
