"""Recognise the headings, lists, fields and terms that people type in plain text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from holoqa.formats.conventions import (
    ANSWER_PREFIX,
    QUESTION_PREFIX,
    field_cells,
    has_label,
    is_question,
)
from holoqa.formats.plain_tables import Line, find_table
from holoqa.text.blocks import Anchor, Block, Cell, Kind

_MAX_LINES = 500_000  # that are held at once
_MAX_TITLE_CHARACTERS, _MAX_TITLE_WORDS = 80, 10
_MAX_SHORT_CHARACTERS = 50  # text is wrapped at a greater width than this
# Levels 1 to 6 go to headings that are marked as such. Numbered ones take one for each number.
_DIVISION_LEVEL, _CAPITALS_LEVEL, _TITLE_LEVEL, _QUESTION_LEVEL = 7, 14, 15, 16

_LINE = re.compile(r"([^\S\r\n\u2029]*+)([^\r\n\u2029]*+)(?:\r\n?|\n|(\u2029)|\Z)")
_RULE = re.compile(r"([-=_*~^+#\u2014\u2500\u2550])(?: ?\1){2,}+")
_HASHES = re.compile(r"(#{1,6})[ \t]++(?=[^#])")
_ITEM = re.compile(
    r"(?:(?P<bullet>[-*+\u2013\u2022\u2023\u25aa\u25cf\u25e6])"
    r"|(?P<number>\d{1,3}(?:\.\d{1,3})*+[.)]|\d{1,2}(?:\.\d{1,2})++(?=\s+[A-Z])"
    r"|\((?:\d{1,3}|[a-z]|[ivx]{1,4})\)|(?:[a-z]|[ivx]{1,4})[.)]))[ \t]++"
)
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,5})(?:\.|(?<=\.\d)|(?<=\.\d\d))\s++(?=[^\W\da-z])")
_DIVISION = re.compile(
    r"(?i:appendix|article|chapter|part|schedule|section) (?:\d+|[IVXL]+|[A-Z])\b(?! [a-z])"
)
_GREETING = re.compile(r"(?i)(?:dear|hello|hi|hey|thanks|thank you|(?:\w+ )?regards|best|cheers)\b")
_STOP = re.compile(r"""[.!?:]["')\]\u2019\u201d]{0,3}\Z""")


class Layout:
    """Reads a text's paragraphs in order, remembering what bears on later ones."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._underlines: list[str] = []  # in the order of their ranks
        self._item_indents: list[int] = []  # of the open list items
        self._terms: list[Line] = []  # whose indented definitions are open
        self._previous: Block | None = None
        self._previous_indent = 0
        self._lines: list[Line] = []  # up to the next blank line
        self._after: list[Line] = []  # those after it

    def blocks(self, start: int, end: int) -> Iterator[Block]:
        """Yield the blocks of ``text[start:end]``."""
        for self._lines, self._after in pairwise(chain(self._paragraphs(start, end), [[]])):
            if self._is_literal():
                yield from self.code(self._lines[0].start, self._lines[-1].end)
            else:
                yield from self._paragraph()

    def code(self, start: int, end: int) -> Iterator[Block]:
        """Yield ``text[start:end]`` as code, unless it is blank."""
        if code := self._text[start:end].strip():
            start = self._text.index(code[0], start)
            yield self._block(Kind.CODE, start, start + len(code))

    def _paragraphs(self, start: int, end: int) -> Iterator[list[Line]]:
        lines: list[Line] = []
        for match in _LINE.finditer(self._text, start, end):
            margin, text, separator = match.groups()
            if text := text.rstrip():
                at = match.start(2)
                lines.append(Line(text, at, at + len(text), margin, len(margin.expandtabs())))
            if lines and (not text or separator or len(lines) == _MAX_LINES):
                yield lines
                lines = []
        if lines:
            yield lines

    def _is_literal(self) -> bool:
        """Say whether the lines are indented under one that ends ``::``, as code often is."""
        is_announced = self._previous is not None and self._previous.text.endswith("::")
        return is_announced and self._lines[0].indent > self._previous_indent

    def _paragraph(self) -> Iterator[Block]:
        lines = self._lines
        index = table_from = 0
        prose_from: int | None = None
        while index < len(lines):
            line = lines[index]
            is_fresh = prose_from is None
            if is_fresh:
                self._close_terms(line)
            found: tuple[int, list[Block]] | None = None
            if index >= table_from:
                table_from, rows = find_table(self._text, lines, index)
                if rows:
                    found = table_from, [self._captioned(row) for row in rows]
            if not found and (is_fresh or not self._runs_on(index - 1)):
                found = (
                    self._heading(index, is_fresh)
                    or self._item(index, is_fresh)
                    or self._field(index, is_fresh)
                )
            if not found and _RULE.fullmatch(line.text):
                found = index + 1, []
            is_term = not found and self._is_term(index, is_fresh)
            is_outdented = bool(self._terms) and line.indent <= self._terms[-1].indent
            if prose_from is not None and (found or is_term or is_outdented):
                yield self._prose(prose_from, index)
                prose_from = None
                self._close_terms(line)
            if found:
                index, blocks = found
                for self._previous in blocks:
                    yield self._previous
                self._previous_indent = line.indent
                continue
            if is_term:
                self._terms.append(line)
            prose_from = index if prose_from is None else prose_from
            index += 1
        if prose_from is not None:
            yield self._prose(prose_from, index)

    def _block(
        self, kind: Kind, start: int, end: int, level: int = 0, cells: tuple[Cell, ...] = ()
    ) -> Block:
        caption = self._terms[-1].text if self._terms and kind is not Kind.HEADING else ""
        anchors = (Anchor(0, start, end),)
        return Block(kind, self._text[start:end], level, None, (), cells, caption, anchors)

    def _captioned(self, row: Block) -> Block:
        return (
            replace(row, caption=self._terms[-1].text) if self._terms and not row.caption else row
        )

    def _prose(self, start: int, stop: int) -> Block:
        first, last = self._lines[start], self._lines[stop - 1]
        prefix = ANSWER_PREFIX.match(first.text) if self._follows_question() else None
        self._previous = self._block(
            Kind.PARAGRAPH, first.start + (prefix.end() if prefix else 0), last.end
        )
        self._previous_indent = last.indent
        if not first.indent:
            self._item_indents.clear()
        return self._previous

    def _follows_question(self) -> bool:
        return self._previous is not None and self._previous.level == _QUESTION_LEVEL

    def _runs_on(self, index: int) -> bool:
        """Say whether a line ends only because the next word would not fit, in mid-sentence."""
        if index + 1 >= len(self._lines):
            return False
        line, following = self._lines[index : index + 2]
        if _STOP.search(line.text[-4:]) or len(line.text) <= _MAX_SHORT_CHARACTERS:
            return False
        width = max(len(other.text) for other in self._lines[max(index - 2, 0) : index + 3])
        is_full = len(line.text) + len(following.text.split(maxsplit=1)[0]) + 5 > width
        return is_full and not _is_list(self._lines[index + 1 : index + 8])

    def _close_terms(self, line: Line) -> None:
        while self._terms and line.indent <= self._terms[-1].indent:
            self._terms.pop()

    def _is_term(self, index: int, is_fresh: bool) -> bool:
        """Say whether a line names what the indented lines below it describe."""
        line, *below = self._lines[index : index + 2]
        if not below or below[0].indent < line.indent + 2 or line.text[-1] in ".,;{([":
            return False
        is_apart = is_fresh or line.indent < self._lines[index - 1].indent
        is_short = len(line.text) <= _MAX_SHORT_CHARACTERS and line.text.count(" ") < 5
        return is_apart and is_short and not _ITEM.match(below[0].text)

    def _heading(self, index: int, is_fresh: bool) -> tuple[int, list[Block]] | None:
        line, *below = self._lines[index : index + 4]
        start, end, stop = line.start, line.end, index + 1
        if len(line.text) > 4 * _MAX_TITLE_CHARACTERS or _RULE.fullmatch(line.text):
            return None
        if hashes := _HASHES.match(line.text):
            level = len(hashes[1])
            near = self._lines[max(index - 1, 0) : index + 2]
            is_comment = level == 1 and sum(other.text[:2] in ("# ", "#") for other in near) > 1
            if line.indent or is_comment or (level == 1 and not is_fresh):
                return None
            start, end = start + hashes.end(), start + len(re.sub(r"(?<=\S) +#+\Z", "", line.text))
        elif is_fresh and below and (level := self._underlined_level(index)):
            stop += 1
        elif prefix := QUESTION_PREFIX.match(line.text):
            start, level = start + prefix.end(), _QUESTION_LEVEL
            n_wrapped = next((n for n, one in enumerate(below) if ANSWER_PREFIX.match(one.text)), 0)
            if line.text[-1] != "?":
                ends = (n for n, one in enumerate(below, 1) if one.text[-1] == "?")
                n_wrapped = n_wrapped or next(ends, 0)
            stop += n_wrapped
            end = self._lines[stop - 1].end
        elif not (level := self._unmarked_level(index, is_fresh)):
            return None
        self._item_indents.clear()
        return stop, [self._block(Kind.HEADING, start, end, level)]

    def _underlined_level(self, index: int) -> int:
        line, rule = self._lines[index : index + 2]
        if not _RULE.fullmatch(rule.text) or " " in rule.text or rule.text[0] == "_":
            return 0
        if abs(len(rule.text) - len(line.text)) > 3 and not _is_title(line.text):
            return 0
        has_overline = index > 0 and self._lines[index - 1].text == rule.text
        style = rule.text[0] * (1 + has_overline)
        if style not in self._underlines:
            self._underlines.append(style)
        return min(self._underlines.index(style) + 1, 6)

    def _unmarked_level(self, index: int, is_fresh: bool) -> int:
        """Return the level of a line that is a heading by its wording and its place, or 0."""
        line = self._lines[index]
        is_alone = len(self._lines) == 1
        following = self._lines[index + 1 : index + 3] or self._after[:2]
        if not following or not (is_fresh or _STOP.search(self._lines[index - 1].text[-4:])):
            return 0
        text, next_text = line.text, following[0].text
        if is_question(text):
            width = max(len(other.text) for other in self._lines[max(index - 1, 0) : index + 3])
            is_wrapped = len(self._lines) > 2 and _MAX_SHORT_CHARACTERS < width < len(text) + 12
            is_listed = is_question(next_text) or (
                _ITEM.match(text) and _is_sibling(text, next_text)
            )
            is_answered = not (is_wrapped or is_listed or next_text[0].islower())
            return (
                _QUESTION_LEVEL if is_answered and (is_fresh or index + 1 < len(self._lines)) else 0
            )
        if not _is_title(text) or self._terms or (self._follows_question() and is_fresh):
            return 0
        previous = self._previous if is_fresh else None
        if previous and previous.kind is not Kind.HEADING and previous.text[-1] in ":,":
            return 0
        if not is_alone and not (index + 1 < len(self._lines) and _begins_anew(line, following[0])):
            return 0
        if number := _NUMBERED.match(text):
            is_listed = (
                previous
                and previous.kind is Kind.ITEM
                and _is_title(previous.text)
                and _is_sibling(text, previous.text)
            )
            return (
                0
                if is_listed or _is_sibling(text, next_text)
                else _DIVISION_LEVEL + 1 + number[1].count(".")
            )
        if _DIVISION.match(text):
            return 0 if _DIVISION.match(next_text) else _DIVISION_LEVEL
        if not text[0].isupper() or has_label(text) or _GREETING.match(text):
            return 0
        if text.isupper() and sum(map(str.isalpha, text)) > 3:
            return 0 if next_text.isupper() and not is_alone else _CAPITALS_LEVEL
        has_body = len(following) > 1 or not _is_title(next_text) or has_label(next_text)
        is_listed = previous and previous.kind is Kind.PARAGRAPH and _is_title(previous.text)
        is_short = len(text) <= _MAX_SHORT_CHARACTERS and text.count(" ") < 6
        return (
            _TITLE_LEVEL
            if has_body and is_short and not (is_listed and previous.anchors[0].start)
            else 0
        )

    def _item(self, index: int, is_fresh: bool) -> tuple[int, list[Block]] | None:
        line = self._lines[index]
        if not (marker := _ITEM.match(line.text)) or _RULE.fullmatch(line.text):
            return None
        stop = index + 1
        while stop < len(self._lines) and self._continues(stop, line):
            stop += 1
        while self._item_indents and self._item_indents[-1] >= line.indent:
            self._item_indents.pop()
        self._item_indents.append(line.indent)
        start = line.start + (marker.end() if marker["bullet"] else 0)
        level = min(len(self._item_indents), 6)
        return stop, [self._block(Kind.ITEM, start, self._lines[stop - 1].end, level)]

    def _continues(self, index: int, first: Line) -> bool:
        """Say whether a line goes on with the item or field that begins at ``first``."""
        line = self._lines[index]
        if _ITEM.match(line.text) or _RULE.fullmatch(line.text):
            return False
        if line.indent > first.indent:
            return not (has_label(first.text) and has_label(line.text))
        return not has_label(line.text) and (line.text[0].islower() or self._runs_on(index - 1))

    def _field(self, index: int, is_fresh: bool) -> tuple[int, list[Block]] | None:
        line = self._lines[index]
        if not has_label(line.text) or (
            self._follows_question() and ANSWER_PREFIX.match(line.text)
        ):
            return None
        stop = index + 1
        while stop < len(self._lines) and self._continues(stop, line):
            stop += 1
        is_last = stop == len(self._lines)
        is_in_run = not is_last and has_label(self._lines[stop].text)
        is_after_field = is_fresh and self._previous and self._previous.kind is Kind.FIELD
        if not (is_in_run or is_after_field or (is_last and stop == index + 1)):
            return None
        end = self._lines[stop - 1].end
        cells = field_cells(
            re.sub(r"\s*\n\s*", lambda gap: "\0" * len(gap[0]), self._text[line.start : end])
        )
        if not cells and not is_in_run and not is_fresh:
            return None
        return stop, [
            self._block(Kind.FIELD if cells else Kind.PARAGRAPH, line.start, end, 0, cells)
        ]


def _is_title(text: str) -> bool:
    is_short = len(text) <= _MAX_TITLE_CHARACTERS and len(text.split()) <= _MAX_TITLE_WORDS
    return is_short and (text[-1].isalnum() or text[-1] in ")+#") and "\n" not in text


def _begins_anew(line: Line, following: Line) -> bool:
    """Say whether the line right below a short one starts something else."""
    if following.indent > line.indent + 1:
        return line.text.isupper()
    if has_label(following.text) or _ITEM.match(following.text):
        return True
    is_longer = len(following.text) > max(2 * len(line.text), _MAX_SHORT_CHARACTERS)
    is_marked = line.text.isupper() or bool(
        _NUMBERED.match(line.text) or _DIVISION.match(line.text)
    )
    return following.text[0].isupper() and (is_longer or is_marked)


def _is_sibling(text: str, other: str) -> bool:
    """Say whether two lines are numbered to the same depth."""
    first, second = _NUMBERED.match(text), _NUMBERED.match(other)
    return bool(first and second and first[1].count(".") == second[1].count("."))


def _is_list(lines: list[Line]) -> bool:
    """Say whether the first line begins an item or field, and another like it soon follows."""
    if _ITEM.match(lines[0].text):
        return any(_ITEM.match(line.text) for line in lines[1:])
    return len(lines) > 1 and has_label(lines[0].text) and has_label(lines[1].text)
