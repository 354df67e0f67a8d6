"""Markdown as it is rendered, with the way back to each character of the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from holoqa.decoding import read_text
from holoqa.errors import HoloQAError
from holoqa.formats.conventions import ANSWER_PREFIX, field_cells, has_label, is_question
from holoqa.formats.front_matter import read_front_matter
from holoqa.formats.markdown_inline import (
    Rendered,
    hides_content,
    html_blocks,
    inline_plugin,
    render,
)
from holoqa.formats.source_map import MappedText, join
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.limits import MAX_MARKDOWN_NESTING
from holoqa.text.blocks import Block, Cell, Kind, Part

_BOLD_LEVEL, _QUESTION_LEVEL = 7, 8  # below every real heading
_MAX_HEADING_CHARACTERS = 100
_TASK_BOX = re.compile(r"\[([ xX])\](?=\s)")
_OPENING_TAG = re.compile(r"\s*(<([a-zA-Z]+)\b[^<>]*+>)")
# What a site generator or an editor takes out before the Markdown is rendered.
_TEMPLATE_HINT = re.compile(r"\{[{%#:]|:::|\[[!\[]")
_TEMPLATE = re.compile(
    r"""(?mx)
      \\. | (?<!`)(?P<ticks>`{1,9}+)(?!`)(?:[^`\n]++|\n(?![ \t]*\n)|(?!(?P=ticks)(?!`))`++){1,99}+(?P=ticks)
    | \{%-?\ *raw\ *-?%\}(?P<raw>(?:[^{]++|\{(?!%-?\ *(?:end)?raw))*+)\{%-?\ *endraw\ *-?%\}
    | (?P<tag>
        \{%-?\ *comment\ *-?%\}(?:[^{]++|\{(?!%-?\ *(?:end)?comment))*+\{%-?\ *endcomment\ *-?%\}
      | \{%[^{}]*+(?<=%)\} | \{\{[^{}]*+\}\} | \{\#[^{}]*+(?<=\#)\}
      | \{:[^{}\n]*+\} | \{\#[\w-]++\}$                  # attributes
      | ^[ ]{0,8}:{3,}+[ ]*+(?:\{[^{}\n]*+\}|[\w-]*+)    # the fence of an admonition
      | (?:(?<=>)|(?<=>[ ]))\[![A-Za-z]++\][+-]?(?![(\[])  # the kind of an alert
      | !\[\[[^][\n]++\]\]
      )
    | \[\[(?:[^][|\n]*+\|)?(?P<wiki_link>[^\W\d][^][|\n]*+)\]\](?![(\[])
    """
)


class _Parser(MarkdownIt):
    """Leaves link targets as they are typed, since none is followed."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


_PARSER = (
    _Parser("commonmark", {"maxNesting": MAX_MARKDOWN_NESTING + 1})
    .enable(["table", "strikethrough"])
    .use(footnote_plugin, inline=False, move_to_end=False)
    .use(admon_plugin)
    .use(deflist_plugin)
    .use(inline_plugin)
)


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    source = read_text(path)
    line_ends = re.finditer(r"\r\n?", source)
    document = MappedText.of(source).edit((*end.span(), "\n") for end in line_ends)
    title, properties, start = read_front_matter(document)
    body = _Body(document.slice(start))
    if _TEMPLATE_HINT.search(body.document.text):
        body = body.without_templates()
    yield Part(chain(properties, body.blocks()), title, source=source)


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
        edits = []
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            for match in _TEMPLATE.finditer(text, start, end):
                if match["tag"]:
                    edits.append((*match.span(), ""))
                elif kept := (match["raw"] and "raw") or (match["wiki_link"] and "wiki_link"):
                    edits += (
                        (match.start(), match.start(kept), ""),
                        (match.end(kept), match.end(), ""),
                    )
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
                    markup, html_end = self._html(token)
                    yield from html_blocks(markup)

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
        return render(_PARSER, self._content(token), self._env)

    def _prose(self, token: Token) -> Iterator[Block]:
        if not self._numbers:
            yield from _paragraph(self._render(token), self._term)
            return
        item, self._item = self._item, None
        content = self._content(token)
        if item and (box := _TASK_BOX.match(content.text)):
            content = content.edit([(*box.span(), "\u2610" if box[1] == " " else "\u2612")])
        shown = render(_PARSER, content, self._env).shown.strip()
        if item and item.info and shown.text:
            shown = join([self._number(item), shown])
        # An item's later paragraphs depend on its first, as the items below it do.
        level = len(self._numbers) + (item is None)
        yield from _block(Kind.ITEM, shown, level=level, caption=self._term)

    def _number(self, item: Token) -> MappedText:
        """Return an item's number as it is shown: lists are often typed 1, 1, 1."""
        typed = item.info + item.markup
        start = self.document.text.find(typed, self._span(item)[0])
        marker = self.document.slice(start, start + len(typed) + 1)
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
                shown = render(_PARSER, content, self._env).shown.strip()
                grid[-1].append(GridCell(shown.text, len(grid) == 1, anchors=shown.anchors))
        return table_blocks(grid, self._term)

    def _html(self, token: Token) -> tuple[MappedText, int]:
        """Return an HTML block, and its end. A table or a hidden element runs past blank lines."""
        assert token.map
        text, (start, end) = self.document.text, self._span(token)
        opening = _OPENING_TAG.match(token.content)
        name = opening[2] if opening and hides_content(opening[1]) else "table"
        depth = token.content.count(f"<{name}") - token.content.count(f"</{name}")
        if depth <= 0 or name in ("hr", "img", "input", "link", "meta"):
            return self._find(token.content.removesuffix("\n").split("\n"), token.map[0]), end
        for tag in re.compile(f"<(/?){name}").finditer(text, end):
            if (depth := depth + (-1 if tag[1] else 1)) == 0:
                end = self._line_starts[bisect_right(self._line_starts, tag.start())]
                break
        else:
            end = len(text)
        return self.document.slice(start, end), end


def _block(kind: Kind, shown: MappedText, **details: Any) -> Iterator[Block]:
    if (shown := shown.strip()).text:
        yield Block(kind, shown.text, anchors=shown.anchors, **details)


def _paragraph(rendered: Rendered, caption: str) -> Iterator[Block]:
    """Yield a paragraph, with the lines of it that are headings or fields as blocks apart."""
    shown, bold_ends = rendered.shown, dict(rendered.bold)
    lines = list(re.finditer(r"\S(?:[^\n]*\S)?", shown.text))
    done, is_prose, is_answer = 0, False, False
    for index, line in enumerate(lines):
        following = lines[index + 1][0] if index + 1 < len(lines) else ""
        n_bold = bold_ends.get(line.start(), line.start()) - line.start()
        cells: tuple[Cell, ...] = ()
        level = 0
        if not is_prose or (n_bold and has_label(line[0])):
            runs_on = following and not has_label(following) and not following[0].isupper()
            if not runs_on:
                level = _heading_level(line[0], is_bold=n_bold >= len(line[0]))
            if level != _QUESTION_LEVEL and not (is_answer and ANSWER_PREFIX.match(line[0])):
                is_whole = not following or has_label(following) or (n_bold and not runs_on)
                cells = field_cells(line[0]) if is_whole else ()
        is_prose, is_answer = not (cells or level), level == _QUESTION_LEVEL
        if is_prose:
            continue
        yield from _block(Kind.PARAGRAPH, shown.slice(done, line.start()), caption=caption)
        done = line.end()
        if cells:
            yield from _block(Kind.FIELD, shown.slice(*line.span()), cells=cells, caption=caption)
        else:
            yield from _block(Kind.HEADING, shown.slice(*line.span()), level=level)
    yield from _block(Kind.PARAGRAPH, shown.slice(done) if done else shown, caption=caption)


def _heading_level(line: str, is_bold: bool) -> int:
    """Return the level of a line that stands alone, or 0 if it is no heading."""
    if is_question(line):
        return _QUESTION_LEVEL
    is_title = len(line) <= _MAX_HEADING_CHARACTERS and line[-1] not in ".,:;!"
    return _BOLD_LEVEL if is_bold and is_title else 0
