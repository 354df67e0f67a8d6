"""Parse a page, and keep the blocks of it that are not navigation."""

import re
from collections import Counter
from collections.abc import Iterable

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from holoqa.formats.conventions import typed_blocks
from holoqa.formats.html.inline import Box
from holoqa.formats.html.layout import check_nesting, lay_out
from holoqa.formats.html.menus import without_menus
from holoqa.text.blocks import Block, Kind, Part

_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)[^<>]*+(?<!/)>")
_VOID_TAGS = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
_END_OPTIONAL_TAGS = {"dd", "dt", "li", "option", "p", "tbody", "td", "th", "tr"}
_PHRASE_TAGS = {"a", "b", "em", "font", "i", "span", "strong", "u"}
_XHTML = re.compile(r"<\?xml\b|xmlns=.http://www\.w3\.org/1999/xhtml")
_SELF_CLOSING = re.compile(r"<(?!br\b)([a-z][a-z0-9]*+)(?:\s[^<>]*+(?<=/)|/)>")


def read_page(markup: str) -> Part:
    """Return the title and blocks of a page."""
    _check_open_tags(markup)
    if _XHTML.search(markup, 0, 1000):  # where <script/> is empty, and does not swallow the page
        markup = _SELF_CLOSING.sub(lambda tag: f"{tag[0][:-2]}></{tag[1]}>", markup)
    page = LexborHTMLParser(markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    title = page.css_first("head > title")
    blocks = (block for box in without_menus(lay_out(page)) for block in _by_convention(box))
    return Part(blocks, " ".join(title.text().split()) if title else "")


def _check_open_tags(markup: str) -> None:
    """Estimate the nesting before parsing, which takes time as the square of the depth."""
    stack: list[str] = []
    n_open = Counter[str]()
    for tag in _TAG.finditer(markup):
        name = tag[2].lower()
        if name in _END_OPTIONAL_TAGS:  # which ends what was left open in the one before
            while stack and stack[-1] in _PHRASE_TAGS:
                n_open[stack.pop()] -= 1
        elif tag[1]:
            remaining = n_open[name] - 1
            while n_open[name] > remaining >= 0:
                n_open[stack.pop()] -= 1
        elif name not in _VOID_TAGS:
            stack.append(name)
            n_open[name] += 1
            check_nesting(len(stack))


def _by_convention(box: Box) -> Iterable[Block]:
    """Return a block, or the headings, items and fields that a paragraph only looks like."""
    is_plain = box.block.kind is Kind.PARAGRAPH and not box.block.caption
    return typed_blocks(box.block.text, box.is_bold) if is_plain else [box.block]
