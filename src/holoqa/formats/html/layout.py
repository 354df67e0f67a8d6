"""Go through an HTML tree, and lay its visible text out in blocks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from holoqa.errors import HoloQAError
from holoqa.formats.html import elements, menus
from holoqa.formats.html.inline import Box, Link, Run, shown_texts, without_marks
from holoqa.formats.html.styles import Attributes, Style, Stylesheet
from holoqa.formats.html.tables import Table
from holoqa.formats.symbol_fonts import in_font
from holoqa.formats.typography import Script
from holoqa.limits import MAX_HTML_NESTING
from holoqa.text.blocks import Block, Kind, field

_MAX_TERM_CHARACTERS = 300
_MAX_MENU_TEXT_CHARACTERS = 60  # beside its links: a title, a button, the current page
_MATH_SIGNS = {"mfrac": "/", "msup": "^", "msub": "_"}
_LINE_END = re.compile(r"[\r\n]")


@dataclass(slots=True)
class _Term:
    """The latest term of a description list, or the summary of a ``<details>``."""

    outer: str  # the caption around the list
    text: str = ""
    end: int = -1  # the number of boxes up to it, until a description follows

    @property
    def caption(self) -> str:
        return self.text or self.outer


class _Context(NamedTuple):
    """What an element hands down to all that is inside it."""

    kind: Kind = Kind.PARAGRAPH
    level: int = 0
    depth: int = 0  # of lists
    term: _Term | None = None
    numbering: elements.Numbering | None = None
    table: Table | None = None
    link: Link | None = None
    script: Script = ""
    font: str = ""
    is_bold: bool = False
    is_preformatted: bool = False
    is_visible: bool = True
    has_size: bool = True
    is_struck: bool = False
    is_navigation: bool = False
    is_in_menu: bool = False

    @property
    def caption(self) -> str:
        return self.term.caption if self.term else ""


class _Element(NamedTuple):
    node: LexborNode
    tag: str
    attributes: Attributes
    style: Style


# Like a context manager: yields the context for an element's children, and goes on after them.
type _Handler = Callable[[_Element, _Context], Iterator[_Context]]


def lay_out(page: LexborHTMLParser) -> list[Box]:
    """Return the visible blocks of a page, menus of bare links among them."""
    sheets = (sheet for sheet in page.css("style") if sheet.attrs.get("media") != "print")
    layout = _Layout(Stylesheet(sheet.text() for sheet in sheets))
    # A stack of generators in place of recursion, since unclosed tags nest deeply.
    stack = [layout.visit(page.root, _Context(), frozenset())] if page.root else []
    while stack:
        if inner := next(stack[-1], None):
            stack.append(layout.visit(*inner))
            check_nesting(len(stack) - len(("html", "body")))
        else:
            stack.pop()
    return layout.boxes


def check_nesting(depth: int) -> None:
    """Refuse a page whose elements nest too deeply."""
    if depth > MAX_HTML_NESTING:
        raise HoloQAError(f"nested past the limit of {MAX_HTML_NESTING:,} levels")


class _Layout:
    def __init__(self, stylesheet: Stylesheet) -> None:
        self.boxes: list[Box] = []
        self._stylesheet = stylesheet
        self._runs: list[Run] = []  # of the block that is being gathered
        self._marker: str | None = None  # of a list item that has no block yet
        self._handlers: dict[str, _Handler] = {
            **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), self._heading),
            **dict.fromkeys(("pre", "xmp"), self._code),
            **dict.fromkeys(("ol", "ul", "menu", "dir"), self._list),
            **dict.fromkeys(("dl", "details"), self._terms),
            **dict.fromkeys(("dt", "summary"), self._term),
            **dict.fromkeys(("td", "th", "caption"), self._cell),
            **{"li": self._item, "dd": self._description, "nav": self._menu},
            **{"table": self._table, "tr": self._row},
        }

    def visit(
        self, node: LexborNode, outer: _Context, names: frozenset[str]
    ) -> Iterator[tuple[LexborNode, _Context, frozenset[str]]]:
        """Lay an element out, yielding each child element for the caller to visit in its turn."""
        attributes, tag = node.attributes, node.tag or ""
        style, names = self._stylesheet.style(tag, attributes, names)
        # Pages hide their whole body until a script has run.
        is_hidden = style.is_hidden or elements.is_hidden(tag, attributes)
        if is_hidden and tag not in ("html", "body"):
            return
        element = _Element(node, elements.effective_tag(tag, attributes), attributes, style)
        context = _inherit(outer, element)
        if tag == "br":
            return self._add("\n", context)
        if tag in ("input", "select"):
            return self._add(f" {elements.control_text(node, attributes)} ", context)
        handler = None if outer.kind is Kind.CODE else self._handlers.get(element.tag)
        is_block = style.is_block or handler is not None
        self._separate(outer, is_block, style.is_apart)
        for inner in handler(element, context) if handler else (context,):
            for child in node.iter(include_text=True):
                if child.is_text_node:
                    text = child.text_content or ""
                    self._add(text if inner.is_preformatted else _LINE_END.sub(" ", text), inner)
                elif child.is_element_node:
                    if tag in _MATH_SIGNS and child.prev and self._runs:
                        self._add(_MATH_SIGNS[tag], inner)
                    self._separate(inner, False, style.parts_children)
                    yield child, inner, names
                    self._separate(inner, False, style.parts_children)
            self._separate(inner, is_block, style.is_apart)
        return None

    def _add(self, text: str, context: _Context) -> None:
        is_seen = context.is_visible and context.has_size and not context.is_struck
        if text and (is_seen or text.isspace()):
            text = in_font(text, context.font)
            self._runs.append(Run(text, context.link, context.script, context.is_bold))

    def _separate(self, context: _Context, is_block: bool, is_apart: bool) -> None:
        if not self._runs:
            return
        if context.kind is Kind.CODE:  # highlighters make each line a block
            if is_block and not self._runs[-1].text.endswith("\n"):
                self._runs.append(Run("\n"))
        elif is_block:
            self._flush(context)
        elif is_apart:
            self._runs.append(Run(" ", context.link))

    def _flush(self, context: _Context) -> None:
        runs, self._runs = self._runs, []
        if all(run.text.isspace() for run in runs):
            return
        runs = without_marks(runs)
        is_prose = context.kind in (Kind.PARAGRAPH, Kind.ITEM)
        n_menu_links = menus.count_menu_links(runs) if is_prose else 0
        is_bold = all(run.is_bold or run.text.isspace() for run in runs)
        for text in shown_texts(runs, context.kind):
            level = context.level
            if context.kind is Kind.ITEM and self._marker is None:
                level += 1  # an item's later paragraphs depend on its first, as sub-items do
            if self._marker and context.kind in (Kind.ITEM, Kind.HEADING):
                text = self._marker + text
            self._marker = None
            block = Block(context.kind, text, level, caption=context.caption)
            self.boxes.append(Box(block, n_menu_links, is_bold))

    def _heading(self, element: _Element, context: _Context) -> Iterator[_Context]:
        yield context._replace(kind=Kind.HEADING, level=int(element.tag[1]))

    def _code(self, element: _Element, context: _Context) -> Iterator[_Context]:
        inner = context._replace(kind=Kind.CODE, level=0)
        yield inner
        self._flush(inner)

    def _list(self, element: _Element, context: _Context) -> Iterator[_Context]:
        node, tag, attributes, style = element
        numbering = elements.Numbering(node, attributes, style.list_style) if tag == "ol" else None
        yield context._replace(numbering=numbering, depth=context.depth + 1)

    def _item(self, element: _Element, context: _Context) -> Iterator[_Context]:
        numbering, list_style = context.numbering, element.style.list_style
        self._marker = numbering.marker(element.attributes, list_style) if numbering else ""
        yield context._replace(kind=Kind.ITEM, level=max(context.depth, 1))
        self._marker = None

    def _terms(self, element: _Element, context: _Context) -> Iterator[_Context]:
        yield context._replace(kind=Kind.PARAGRAPH, level=0, term=_Term(context.caption))

    def _term(self, element: _Element, context: _Context) -> Iterator[_Context]:
        term, start = context.term or _Term(""), len(self.boxes)
        synonym, term.text = term.text if term.end == start else "", ""
        yield context
        if len(self.boxes) != start + 1 or self.boxes[start].block.kind is not Kind.PARAGRAPH:
            return
        box = self.boxes[start]
        text = " ".join(box.block.text.split())
        if len(synonym) + len(text) > _MAX_TERM_CHARACTERS:
            return
        term.text = f"{synonym}, {text}" if synonym else text
        n_menu_links = box.n_menu_links if element.tag == "dt" else 0
        block = Block(Kind.PARAGRAPH, term.text, caption=term.text)
        self.boxes[start - bool(synonym) :] = [Box(block, n_menu_links)]
        term.end = len(self.boxes)

    def _description(self, element: _Element, context: _Context) -> Iterator[_Context]:
        """Make a field of a term and a description that is one paragraph."""
        term, start = context.term or _Term(""), len(self.boxes)
        follows_term, term.end = term.end == start, -1
        yield context
        if len(self.boxes) != start + 1 or not term.text or term.text.endswith("?"):
            return
        if (block := self.boxes[start].block).kind is Kind.PARAGRAPH:
            links = [box.n_menu_links for box in self.boxes[start - follows_term :]]
            block = replace(field(term.text, block.text), caption=term.outer)
            is_menu = follows_term and all(links)
            self.boxes[start - follows_term :] = [Box(block, sum(links) if is_menu else 0)]

    def _menu(self, element: _Element, context: _Context) -> Iterator[_Context]:
        """Leave a menu out, unless it is mostly prose, as one that was never closed is."""
        start = len(self.boxes)
        yield context._replace(is_in_menu=True)
        if not context.is_in_menu:
            linked = sum(len(box.block.text) for box in self.boxes[start:] if box.n_menu_links)
            unlinked = sum(len(box.block.text) for box in self.boxes[start:]) - linked
            if unlinked <= max(linked, _MAX_MENU_TEXT_CHARACTERS):
                del self.boxes[start:]

    def _table(self, element: _Element, context: _Context) -> Iterator[_Context]:
        is_for_layout = element.attributes.get("role") in ("presentation", "none")
        table = Table(self.boxes, context.caption, context.table, is_for_layout)
        yield context._replace(kind=Kind.PARAGRAPH, level=0, table=table)
        table.close()

    def _row(self, element: _Element, context: _Context) -> Iterator[_Context]:
        if context.table:
            context.table.add_row()
        yield context

    def _cell(self, element: _Element, context: _Context) -> Iterator[_Context]:
        start = len(self.boxes)
        yield context
        if context.table:
            context.table.add_cell(element.node, element.tag, start)


def _inherit(outer: _Context, element: _Element) -> _Context:
    node, tag, attributes, style = element
    context = outer._replace(**style.inherited) if style.inherited else outer
    if tag in ("main", "article"):
        context = context._replace(is_navigation=False)
    elif not context.is_navigation and menus.suggests_navigation(tag, attributes):
        context = context._replace(is_navigation=True)
    if tag == "a":
        context = context._replace(link=elements.link_of(node, attributes, context.is_navigation))
    return context
