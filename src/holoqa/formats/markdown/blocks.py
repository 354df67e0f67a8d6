"""Turn the block structure of Markdown into headings, paragraphs, items, code and rows."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise, takewhile
from typing import Any

from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from holoqa.errors import HoloQAError
from holoqa.formats.conventions import (
    ANSWER_PREFIX,
    QUESTION_LEVEL,
    field_cells,
    has_label,
    implied_level,
)
from holoqa.formats.lists import check_box
from holoqa.formats.markdown.inline import Parser, Rendered, hides_content, html_blocks, render
from holoqa.formats.markdown.source_map import MappedText, join
from holoqa.formats.markdown.templates import may_have_templates, template_edits
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.limits import MAX_MARKDOWN_NESTING
from holoqa.text.blocks import Block, Kind

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_TASK_BOX = re.compile(r"\[([ xX])\](?=\s)")
_TAG = re.compile(r"<(/?)([a-zA-Z]+)\b[^<>]*+>")


_PARSER = (
    Parser("commonmark", {"maxNesting": MAX_MARKDOWN_NESTING + 1})
    .enable("table")
    .use(footnote_plugin)
    .use(admon_plugin)
    .use(deflist_plugin)
)


def body_blocks(document: MappedText) -> Iterator[Block]:
    """Yield the blocks of a document that has no front matter."""
    body = _Body(document)
    return (body.without_templates() if may_have_templates(document.text) else body).blocks()


class _Body:
    """Turns the parser's tokens into blocks."""

    def __init__(self, document: MappedText) -> None:
        self.document = document
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", document.text))]
        self._line_starts.append(len(document.text))
        self._env: dict[str, Any] = {}
        self._tokens = _PARSER.block.parse(document.text, _PARSER, self._env, []) or []
        # Past its limit the parser would drop the rest of the file.
        if any(token.level + token.nesting > MAX_MARKDOWN_NESTING for token in self._tokens):
            raise HoloQAError(f"nested past the limit of {MAX_MARKDOWN_NESTING} levels")
        self._numbers: list[int | None] = []  # of the latest item in each open list
        self._item: Token | None = None  # an item whose first paragraph is yet to come
        self._term = ""

    def without_templates(self) -> _Body:
        """Parse again without template tags, which may break a link or a table. Code stays."""
        text = self.document.text
        code = (
            self._span(token) for token in self._tokens if token.type in ("fence", "code_block")
        )
        edges = [0, *chain.from_iterable(code), len(text)]
        spans = zip(edges[::2], edges[1::2], strict=True)
        edits = [edit for start, end in spans for edit in template_edits(text, start, end)]
        return _Body(self.document.edit(edits)) if edits else self

    def blocks(self) -> Iterator[Block]:
        tokens, html_end = iter(self._tokens), 0
        for token in tokens:
            self._follow_nesting(token)
            if not token.map or self._span(token)[0] < html_end:
                continue
            match token.type:
                case "heading_open":
                    shown = self._render(next(tokens)).shown
                    yield from _block(Kind.HEADING, shown, level=int(token.tag[1]))
                case "dt_open":
                    shown = self._render(next(tokens)).shown
                    self._term = shown.text.strip()
                    yield from _block(Kind.PARAGRAPH, shown, caption=self._term)
                case "inline":
                    yield from self._prose(token)
                case "fence" | "code_block":
                    lines = token.content.removesuffix("\n").split("\n")
                    code = self._find(lines, token.map[0] + (token.type == "fence"))
                    yield from _block(Kind.CODE, code, caption=self._term)
                case "table_open":
                    yield from self._table(takewhile(lambda one: one.type != "table_close", tokens))
                case "html_block":
                    markup, html_end = self._markup(token)
                    yield from self._html(markup)

    def _follow_nesting(self, token: Token) -> None:
        match token.type:
            case "bullet_list_open":
                self._numbers.append(None)
            case "ordered_list_open":
                self._numbers.append(int(token.attrs.get("start", 1)) - 1)
            case "bullet_list_close" | "ordered_list_close":
                self._numbers.pop()
            case "list_item_open":
                self._item = token
                if self._numbers[-1] is not None:
                    self._numbers[-1] += 1
            case "list_item_close":
                self._item = None
            case "dl_close":
                self._term = ""

    def _span(self, token: Token) -> tuple[int, int]:
        first, last = token.map or (0, 0)
        return self._line_starts[first], self._line_starts[min(last, len(self._line_starts) - 1)]

    def _find(self, lines: list[str], first: int) -> MappedText:
        """Return lines that the parser took from the ends of lines in the file."""
        text, spans = self.document.text, list[tuple[int, int]]()
        for number, line in enumerate(lines, first):
            low, high = self._line_starts[number : number + 2] if lines != [""] else (0, 0)
            end = high - text.endswith("\n", low, high)
            if (start := text.rfind(line, low, end)) < 0:
                line = line.lstrip()  # a tab was turned into spaces
                start = text.rfind(line, low, end)
            if spans:
                spans.append((low - 1, low))
            spans.append((start, start + len(line)) if start >= 0 else (end, end))
        return join(self.document.slice(start, end) for start, end in spans)

    def _content(self, token: Token) -> MappedText:
        assert token.map
        return self._find([line.strip(" \t") for line in token.content.split("\n")], token.map[0])

    def _render(self, token: Token) -> Rendered:
        return render(self._content(token), self._env)

    def _prose(self, token: Token) -> Iterator[Block]:
        if not self._numbers:
            yield from _paragraph(self._render(token), self._term, is_quoted=token.level > 1)
            return
        item, self._item = self._item, None
        content = self._content(token)
        if item and (box := _TASK_BOX.match(content.text)):
            content = content.edit([(*box.span(), check_box(box[1] != " "))])
        shown = render(content, self._env).shown.strip()
        if item and item.info and shown.text:
            shown = join([self._number(item), shown])
        # An item's later paragraphs depend on its first, as the items below it do.
        level = len(self._numbers) + (item is None)
        yield from _block(Kind.ITEM, shown, level=level, caption=self._term)

    def _number(self, item: Token) -> MappedText:
        """Return an item's number as it is shown: lists are often typed 1, 1, 1."""
        typed = item.info + item.markup
        start = self.document.text.find(typed, self._span(item)[0])
        marker = self.document.slice(start, start + len(typed))
        return marker.shown_as(f"{self._numbers[-1]}{item.markup} ")

    def _table(self, tokens: Iterator[Token]) -> Iterator[Block]:
        grid: list[list[GridCell]] = []
        cursor = 0
        for token in tokens:
            if token.type == "tr_open":
                grid.append([])
                cursor, _ = self._span(token)
            elif token.type == "inline":
                typed = token.content.replace("|", "\\|")
                start = self.document.text.find(typed, cursor)
                cursor = start + len(typed)
                escapes = ((*escape.span(), "") for escape in re.finditer(r"\\(?=\|)", typed))
                content = self.document.slice(start, cursor).edit(escapes)
                shown = render(content, self._env).shown.strip()
                grid[-1].append(
                    GridCell(shown.text, len(grid) == 1, anchors=shown.closed_anchors())
                )
        return table_blocks(grid, self._term)

    def _markup(self, token: Token) -> tuple[MappedText, int]:
        """Return an HTML block, and its end. A table or a hidden element runs past blank lines."""
        assert token.map
        start, end = self._span(token)
        ends = (
            self._element_ends[tag.start()]
            for tag in _TAG.finditer(self.document.text, start, end)
            if self._element_ends.get(tag.start(), 0) > end
            and (tag[2].lower() == "table" or hides_content(tag[0]))
        )
        if later_end := max(ends, default=0):
            end = self._line_starts[bisect_left(self._line_starts, later_end)]
            return self.document.slice(start, end), end
        return self._find(token.content.removesuffix("\n").split("\n"), token.map[0]), end

    @cached_property
    def _element_ends(self) -> dict[int, int]:
        """Where each HTML element that is closed ends, by where it starts."""
        ends, open_starts = {}, defaultdict[str, list[int]](list)
        for tag in _TAG.finditer(self.document.text):
            starts = open_starts[tag[2].lower()]
            if not tag[1]:
                starts.append(tag.start())
            elif starts:
                ends[starts.pop()] = tag.end()
        return ends

    def _html(self, markup: MappedText) -> Iterator[Block]:
        blocks = list(html_blocks(markup))
        if "</details" in markup.text:
            self._term = ""
        if blocks and markup.text.rfind("<summary") > markup.text.rfind("</details"):
            self._term = blocks[-1].caption  # the Markdown that follows is what it opens
        yield from blocks


def _block(kind: Kind, shown: MappedText, **details: Any) -> Iterator[Block]:
    if (shown := shown.strip()).text:
        yield Block(kind, shown.text, anchors=shown.closed_anchors(), **details)


def _paragraph(rendered: Rendered, caption: str, is_quoted: bool) -> Iterator[Block]:
    """Yield a paragraph, with the lines of it that are headings or fields as blocks apart."""
    shown, bold_ends = rendered.shown, dict(rendered.bold)
    done, follows_prose = 0, False
    lines = chain(_LINE.finditer(shown.text), [None])
    for line, following in pairwise(lines):
        assert line
        text, below = line[0], following[0] if following else ""
        n_bold = bold_ends.get(line.start(), line.start()) - line.start()
        is_in_prose, follows_prose = follows_prose, True
        if below and not below[0].isupper() and not has_label(below):
            continue  # it is wrapped
        level = implied_level(text, is_bold=n_bold >= len(text))
        if is_quoted or (is_in_prose and not (n_bold and level == QUESTION_LEVEL)):
            level = 0
        is_apart = bool(n_bold) or not is_in_prose or (text[0].isupper() and not below)
        is_whole = bool(n_bold) or not below or has_label(below)
        is_field = is_apart and is_whole and not level and not ANSWER_PREFIX.match(text)
        cells = field_cells(text) if is_field else ()
        if not level and not cells:
            continue
        yield from _block(Kind.PARAGRAPH, shown.slice(done, line.start()), caption=caption)
        done, follows_prose = line.end(), False
        if level:
            yield from _block(Kind.HEADING, shown.slice(*line.span()), level=level)
        else:
            yield from _block(Kind.FIELD, shown.slice(*line.span()), cells=cells, caption=caption)
    yield from _block(Kind.PARAGRAPH, shown.slice(done), caption=caption)
