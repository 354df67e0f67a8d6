"""Divide plain text into the paragraphs, lists, fields, terms and tables that were typed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from holoqa.formats.conventions import ANSWER_PREFIX, QUESTION_LEVEL, field_cells, has_label
from holoqa.formats.plain.headings import HeadingFinder, Place
from holoqa.formats.plain.lines import (
    ITEM,
    MAX_SHORT_CHARACTERS,
    RULE,
    Found,
    Line,
    begins_list,
    is_wrapped_prose,
    iter_line_groups,
    runs_on,
)
from holoqa.formats.plain.tables import find_table
from holoqa.text.blocks import Anchor, Block, Cell, Kind

_MAX_TERM_WORDS = 5
_MAX_LIST_LEVEL = 9
_FENCE = re.compile(r"(?<![^\r\n])[ \t]*+(`{3,}+|~~~(?!~))([^`\r\n]*+)(?![^\r\n])")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


class Layout:
    """Reads down a text, remembering what bears on its later lines."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._headings = HeadingFinder()
        self._item_indents: list[int] = []  # of the open list items
        self._terms: list[Line] = []  # whose indented definitions are open
        self._previous: Block | None = None
        self._previous_indent = 0
        self._lines: list[Line] = []  # between two blank lines
        self._after: list[Line] = []  # between the next two
        self._is_wrapped = False  # whether the lines are all one piece of prose

    def blocks(self, start: int, end: int) -> Iterator[Block]:
        """Yield the blocks of ``text[start:end]``. Fenced code may hold anything."""
        text, opening = self._text, None
        has_fence = max(text.find("```", start, end), text.find("~~~", start, end)) >= 0
        for fence in _FENCE.finditer(text, start, end) if has_fence else ():
            if opening is None:
                opening = fence
            elif fence[1].startswith(opening[1]) and not fence[2].strip():
                yield from self._unfenced(start, opening.start())
                yield from self._code(opening.end(), fence.start())
                start, opening = fence.end(), None
        yield from self._unfenced(start, end)

    def _unfenced(self, start: int, end: int) -> Iterator[Block]:
        groups = chain(iter_line_groups(self._text, start, end), [[]])
        for lines, after in pairwise(groups):
            self._lines, self._after, first = lines, after, lines[0]
            is_announced = self._previous is not None and self._previous.text.endswith("::")
            if is_announced and first.indent > self._previous_indent:
                yield self._block(Kind.CODE, first.start, lines[-1].end)
            else:
                yield from self._group()

    def _code(self, start: int, end: int) -> Iterator[Block]:
        """Yield ``text[start:end]`` as code, unless it is blank."""
        if code := self._text[start:end].strip():
            start = self._text.index(code[0], start)
            self._previous = self._block(Kind.CODE, start, start + len(code))
            yield self._previous

    def _group(self) -> Iterator[Block]:
        """Yield whatever is recognised in the lines, and the rest of them as paragraphs."""
        lines = self._lines
        self._is_wrapped = is_wrapped_prose(lines)
        prose_from = index = table_from = 0
        while index < len(lines):
            line = lines[index]
            if self._terms and line.indent <= self._terms[-1].indent:
                yield from self._prose(prose_from, index)
                self._terms = [term for term in self._terms if term.indent < line.indent]
                prose_from = index
            is_in_prose = prose_from < index
            if self._is_wrapped and is_in_prose:
                break
            found = None
            if index >= table_from:
                table_from, rows = find_table(self._text, lines, index)
                found = Found(table_from, [*map(self._captioned, rows)]) if rows else None
            if not found and not (is_in_prose and runs_on(lines, index - 1)):
                found = self._recognise(index, is_in_prose)
            if found:
                yield from self._prose(prose_from, index)
                yield from found.blocks
                self._previous = found.blocks[-1] if found.blocks else self._previous
                self._previous_indent = line.indent
                prose_from = index = found.stop
                continue
            if self._is_term(index, is_in_prose):
                yield from self._prose(prose_from, index)
                self._terms.append(line)
                prose_from = index
            if not line.indent:
                self._item_indents.clear()
            index += 1
        yield from self._prose(prose_from, len(lines))

    def _recognise(self, index: int, is_in_prose: bool) -> Found | None:
        if RULE.fullmatch(self._lines[index].text):
            return Found(index + 1)
        return (
            self._heading(index, is_in_prose)
            or self._item(index, is_in_prose)
            or self._field(index, is_in_prose)
        )

    def _block(
        self, kind: Kind, start: int, end: int, level: int = 0, cells: tuple[Cell, ...] = ()
    ) -> Block:
        caption = self._terms[-1].text if self._terms else ""
        anchors = (Anchor(0, start, end),)
        return Block(kind, self._text[start:end], level, None, (), cells, caption, anchors)

    def _captioned(self, row: Block) -> Block:
        return replace(row, caption=row.caption or self._terms[-1].text) if self._terms else row

    def _prose(self, start: int, stop: int) -> Iterator[Block]:
        if start == stop:
            return
        first, last = self._lines[start], self._lines[stop - 1]
        self._previous = self._block(
            Kind.PARAGRAPH, first.start + self._answer_prefix(first), last.end
        )
        self._previous_indent = last.indent
        yield self._previous

    def _answer_prefix(self, line: Line) -> int:
        """Return the length of any ``A:`` that begins the answer to a question."""
        follows_question = self._previous is not None and self._previous.level == QUESTION_LEVEL
        prefix = ANSWER_PREFIX.match(line.text) if follows_question else None
        return prefix.end() if prefix else 0

    def _is_term(self, index: int, is_in_prose: bool) -> bool:
        """Say whether a line names what the indented lines below it describe."""
        line, *below = self._lines[index : index + 2]
        if not below or below[0].indent < line.indent + 2 or line.text[-1] in ".,;{([":
            return False
        is_apart = not is_in_prose or line.indent < self._lines[index - 1].indent
        is_short = len(line.text) <= MAX_SHORT_CHARACTERS and line.text.count(" ") < _MAX_TERM_WORDS
        return is_apart and is_short and not ITEM.match(below[0].text)

    def _heading(self, index: int, is_in_prose: bool) -> Found | None:
        if self._terms:
            return None
        line, *below = self._lines[index : index + 5]
        above = self._lines[index - 1] if index else None
        heading = self._headings.find(
            Place(line, above, below, self._after, self._previous, is_in_prose)
        )
        if not heading:
            return None
        self._item_indents.clear()
        block = self._block(Kind.HEADING, heading.start, heading.end, heading.level)
        return Found(index + heading.n_lines, [block])

    def _item(self, index: int, is_in_prose: bool) -> Found | None:
        line = self._lines[index]
        if not (marker := ITEM.match(line.text)):
            return None
        if is_in_prose and not (self._lines[index - 1].has_stop or begins_list(self._lines, index)):
            return None
        stop = self._stop(index)
        outer = [indent for indent in self._item_indents if indent < line.indent]
        self._item_indents = [*outer[: _MAX_LIST_LEVEL - 1], line.indent]
        start = line.start + (marker.end() if marker["bullet"] else 0)
        end = self._lines[stop - 1].end
        return Found(stop, [self._block(Kind.ITEM, start, end, len(self._item_indents))])

    def _field(self, index: int, is_in_prose: bool) -> Found | None:
        lines, line = self._lines, self._lines[index]
        if self._is_wrapped or not has_label(line.text) or self._answer_prefix(line):
            return None
        if is_in_prose and not (lines[index - 1].has_stop or line.text[0].isupper()):
            return None
        stop = self._stop(index)
        end = lines[stop - 1].end
        # A wrapped value is judged as one line, which keeps its length.
        cells = field_cells(
            _LINE_BREAK.sub(lambda gap: "_" * len(gap[0]), self._text[line.start : end])
        )
        is_in_run = stop < len(lines) and has_label(lines[stop].text)
        is_whole = stop == index + 1 and (
            stop == len(lines) or len(line.text) <= MAX_SHORT_CHARACTERS
        )
        if cells and (is_in_run or is_whole or line.indent < lines[stop - 1].indent):
            return Found(stop, [self._block(Kind.FIELD, line.start, end, cells=cells)])
        # A long line among fields is a paragraph, and leaves the next line free to be a field.
        if is_in_run and (lines[stop - 1].has_stop or lines[stop].text[0].isupper()):
            return Found(stop, [self._block(Kind.PARAGRAPH, line.start, end)])
        return None

    def _stop(self, start: int) -> int:
        """Return the index of the first line after the item or field that begins at ``start``."""
        lines, first = self._lines, self._lines[start]
        is_field = has_label(first.text)
        for index in range(start + 1, len(lines)):
            line = lines[index]
            if ITEM.match(line.text) or RULE.fullmatch(line.text):
                return index
            is_labelled = has_label(line.text)
            is_hanging = line.indent > first.indent
            is_lower = line.text[0].islower() and not is_labelled
            if (is_field and is_labelled) or not (
                is_hanging or is_lower or runs_on(lines, index - 1)
            ):
                return index
        return len(lines)
