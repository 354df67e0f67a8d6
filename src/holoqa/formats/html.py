"""Web pages, as the blocks that a browser shows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from holoqa.decoding import read_text
from holoqa.formats.conventions import field_cells, implied_level
from holoqa.formats.html_inline import MIN_MENU_LINKS, Box
from holoqa.formats.html_layout import check_nesting, lay_out
from holoqa.text.blocks import Block, Kind, Part

_MENU_TITLE = re.compile(r"(?i)(?:(?:table of )?contents|on this page|menu|navigation):?")
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)[^<>]*+(?<!/)>")
_VOID_TAGS = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
_END_OPTIONAL_TAGS = {"dd", "dt", "li", "option", "p", "tbody", "td", "th", "tr"}
_PHRASE_TAGS = {"a", "b", "em", "font", "i", "span", "strong", "u"}
_XHTML = re.compile(r"<\?xml\b|xmlns=.http://www\.w3\.org/1999/xhtml")
_SELF_CLOSING = re.compile(r"<(?!br\b)([a-z][a-z0-9]*+)(?:\s[^<>]*+(?<=/)|/)>")


def read(path: Path) -> Iterator[Part]:
    """Yield the whole page."""
    yield read_page(read_text(path))


def read_page(markup: str) -> Part:
    """Return the title and blocks of a page."""
    _check_open_tags(markup)
    if _XHTML.search(markup, 0, 1000):  # where <script/> is empty, and does not swallow the page
        markup = _SELF_CLOSING.sub(lambda tag: f"{tag[0][:-2]}></{tag[1]}>", markup)
    page = LexborHTMLParser(markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    title = page.css_first("head > title")
    blocks = (block for box in _without_menus(lay_out(page)) for block in _by_convention(box))
    return Part(blocks, " ".join(title.text().split()) if title else "")


def parse(markup: str) -> Iterator[Block]:
    """Yield the blocks of a page, or of a piece of one."""
    yield from read_page(markup).blocks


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


def _without_menus(boxes: list[Box]) -> list[Box]:
    """Leave out runs of navigation links, and a heading that stands over nothing else."""
    kept: list[Box] = []
    emptied = 0  # the level of the last block, if it is a heading with a menu after it
    for is_links, group in groupby(boxes, lambda box: box.n_menu_links > 0):
        run = list(group)
        if is_links and sum(box.n_menu_links for box in run) >= MIN_MENU_LINKS:
            if kept and _MENU_TITLE.fullmatch(kept[-1].block.text):
                kept.pop()
            elif kept and kept[-1].block.kind is Kind.HEADING:
                emptied = kept[-1].block.level
            continue
        if run[0].block.kind is Kind.HEADING and emptied >= max(run[0].block.level, 2):
            kept.pop()
        kept += run
        emptied = 0
    return kept[:-1] if emptied > 1 else kept


def _by_convention(box: Box) -> Iterator[Block]:
    """Yield a block, or the heading or fields that a paragraph only looks like."""
    block = box.block
    if block.kind is not Kind.PARAGRAPH or block.caption:
        yield block
    elif "\n" not in block.text and (level := implied_level(block.text, box.is_bold)):
        yield Block(Kind.HEADING, block.text, level)
    else:
        lines = ((line, field_cells(line)) for line in block.text.split("\n"))
        for are_fields, group in groupby(lines, lambda pair: bool(pair[1])):
            if are_fields:
                yield from (Block(Kind.FIELD, line, cells=cells) for line, cells in group)
            else:
                yield Block(Kind.PARAGRAPH, "\n".join(line for line, _ in group))
