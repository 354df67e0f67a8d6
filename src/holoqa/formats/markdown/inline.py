"""Render a Markdown paragraph, heading or cell as the text that a person sees."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from html import unescape
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from holoqa.formats import html
from holoqa.formats.markdown.source_map import MappedText, align, join
from holoqa.formats.typography import Script, spell
from holoqa.text.blocks import Block

_MARK = re.compile(r"[!&*<\[\\\]_`~]")
_PRODUCT = re.compile(r"(?<=\d)\*{1,2}(?=\d)")
# Editors export "**Fees. **Pay now", in which the closing mark is not strictly one.
_LOOSE_BOLD = re.compile(r"(?m)^\*\*\w[^*`\n]*+(?<=\s)\*\*(?=\w)")
_TAG_NAME = re.compile(r"<(/?)([a-zA-Z][\w-]*)")
_INLINE_TAGS = "a|abbr|b|big|cite|code|em|font|i|ins|kbd|mark|q|samp|small|span|strong|tt|u|var|wbr"
_MARKUP = re.compile(
    rf"(?is)(?P<inline></?(?:{_INLINE_TAGS})\b[^<>]*+>)|<!--.*?(?:-->|\Z)|<[/a-z][^<>]*+>"
    r"|(?P<entity>&#?\w{1,31};)"
)
_SEPARATING_TAGS = {*block_names, "br"}
_EMPTY_TAGS = {"img", "input", "wbr"}
_SCRIPTS: dict[str, Script] = {"sub": "sub", "sup": "super"}
_STARTS = "token_starts"


class Rendered(NamedTuple):
    """A text as it is shown, and the start and end of each stretch of it that is bold."""

    shown: MappedText
    bold: list[tuple[int, int]]


class Parser(MarkdownIt):
    """Leaves link targets as they are typed, since none is followed."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


@cache
def _parser() -> MarkdownIt:
    """Return a parser that notes where each inline token starts, and joins none of them."""
    parser = Parser("commonmark").use(footnote_plugin, inline=False)
    parser.enable("strikethrough").disable(["newline", "fragments_join"])
    parser.inline.ruler.before("text", "note_start", _note_start)
    parser.inline.ruler.before("emphasis", "product", _product)
    parser.inline.terminator_re = _MARK
    return parser


def render(content: MappedText, env: dict[str, Any]) -> Rendered:
    """Return ``content`` without its marks, link targets, images, or struck and hidden text."""
    if not _MARK.search(content.text):
        return Rendered(content, [])
    loose = (match.span() for match in _LOOSE_BOLD.finditer(content.text))
    content = content.edit((at, at + 2, "") for start, end in loose for at in (start, end - 2))
    env[_STARTS] = {}
    tokens = _parser().inline.parse(content.text, _parser(), env, [])
    return _Renderer(content, tokens).render(env[_STARTS][id(tokens)])


def html_blocks(markup: MappedText) -> Iterator[Block]:
    """Yield what a piece of HTML shows."""
    edits = (
        (*mark.span(), unescape(mark[0]) if mark["entity"] else "" if mark["inline"] else "\0")
        for mark in _MARKUP.finditer(markup.text)
    )
    visible = markup.edit(edits)
    if visible.text.replace("\0", "").strip():
        yield from align(html.parse(markup.text), visible)


@lru_cache(maxsize=1024)
def hides_content(tag: str) -> bool:
    """Say whether what follows an opening HTML tag is hidden or struck out."""
    return not any("content" in block.text for block in html.parse(f"{tag}content"))


def _note_start(state: StateInline, silent: bool) -> bool:
    # An image's description is parsed into a list of its own.
    if not silent:
        starts = state.env[_STARTS].setdefault(id(state.tokens), {})
        starts[len(state.tokens) + bool(state.pending)] = state.pos
    return False


def _product(state: StateInline, silent: bool) -> bool:
    """Keep the stars of ``2*3*4``, which would otherwise read as 234."""
    if not (stars := _PRODUCT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.append_pending(stars[0])
    state.pos = stars.end()
    return True


class _Renderer:
    """Goes through the inline tokens of one block."""

    def __init__(self, content: MappedText, tokens: list[Token]) -> None:
        self._content, self._tokens = content, tokens
        self._pieces: list[MappedText] = []
        self._length = 0
        self._bold_edges: list[int] = []
        self._n_bold = 0
        self._hidden_by: list[str] = []  # the element that hides the text, and its like inside it
        self._script_from: int | None = None  # the first piece in an open <sup> or <sub>
        tags = (_TAG_NAME.match(one.content) for one in tokens if one.type == "html_inline")
        self._closed = {tag[2].lower() for tag in tags if tag and tag[1]}

    def render(self, starts: dict[int, int]) -> Rendered:
        text, cursor = self._content.text, 0
        for index, token in enumerate(self._tokens):
            start = cursor = max(cursor, starts.get(index, 0))
            match token.type:
                case "text" if token.content:
                    start = text.find(token.content, start)
                    cursor = start + len(token.content)
                    self._show(start, cursor)
                case "code_inline":
                    start += len(token.markup)
                    typed = text[start : start + len(token.content)]
                    start += typed.replace("\n", " ") != token.content  # its padding
                    self._show(start, start + len(token.content))
                case "text_special" if (
                    token.markup.endswith(token.content) and token.info == "escape"
                ):
                    end = start + len(token.markup)
                    self._show(end - len(token.content), end)
                case "text_special":
                    self._show(start, start + len(token.markup), token.content.replace("\xa0", " "))
                case "hardbreak":
                    self._show(start + 1, start + 2)
                case "strong_open" | "strong_close":
                    self._turn_bold(token.nesting)
                case "s_open" | "s_close":
                    self._turn_hidden("~~", token.nesting > 0, hides=True)
                case "html_inline":
                    self._tag(token.content, start)
        edges = self._bold_edges
        return Rendered(join(self._pieces), list(zip(edges[::2], edges[1::2], strict=False)))

    def _show(self, start: int, end: int, text: str | None = None) -> None:
        if not self._hidden_by:
            piece = self._content.slice(start, end)
            self._pieces.append(piece if text is None else piece.shown_as(text))
            self._length += len(self._pieces[-1].text)

    def _turn_bold(self, step: int) -> None:
        was_bold, self._n_bold = self._n_bold > 0, max(self._n_bold + step, 0)
        if was_bold != (self._n_bold > 0):
            self._bold_edges.append(self._length)

    def _turn_hidden(self, name: str, opens: bool, hides: bool) -> None:
        if opens and (self._hidden_by[-1] == name if self._hidden_by else hides):
            self._hidden_by.append(name)
        elif not opens and self._hidden_by[-1:] == [name]:
            self._hidden_by.pop()

    def _tag(self, tag: str, start: int) -> None:
        if not (match := _TAG_NAME.match(tag)):
            return  # a comment
        name, opens, end = match[2].lower(), not match[1], start + len(tag)
        if name in self._closed:
            self._turn_hidden(name, opens, hides=opens and hides_content(tag))
        if name in ("b", "strong"):
            self._turn_bold(1 if opens else -1)
        elif name in _SCRIPTS and opens:
            self._script_from = len(self._pieces)
        elif name in _SCRIPTS:
            self._end_script(_SCRIPTS[name], after=self._content.text[end : end + 2])
        elif name in _SEPARATING_TAGS and (name == "br" or name in self._closed or not opens):
            self._show(start, end, "\n")
        elif name not in self._closed and name not in _EMPTY_TAGS and not re.search("[=/]", tag):
            self._show(start, end)  # a placeholder, as in "tool-<version>.zip"

    def _end_script(self, script: Script, after: str) -> None:
        """Spell the text since the opening ``<sup>`` or ``<sub>``."""
        first, self._script_from = self._script_from, None
        if first is None or not (inside := join(self._pieces[first:])).text.strip():
            return
        before = self._pieces[first - 1].text if first else ""
        spelled = inside.shown_as(spell(inside.text, script, before, after.partition("<")[0]))
        self._pieces[first:] = [inside if spelled.text == inside.text else spelled]
        self._length += len(spelled.text) - len(inside.text)
