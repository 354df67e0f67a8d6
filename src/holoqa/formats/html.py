"""Web pages, as the blocks that a browser shows."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from holoqa.decoding import read_text
from holoqa.formats.conventions import field_cells, is_question
from holoqa.formats.html_inline import MIN_MENU_LINKS, Box
from holoqa.formats.html_layout import check_nesting, lay_out
from holoqa.text.blocks import Block, Kind, Part

_BOLD_LEVEL, _QUESTION_LEVEL = 7, 8  # below every real heading
_MAX_HEADING_CHARACTERS = 100
_CONTAINER = re.compile(r"(?i)<(/?)(?:article|aside|blockquote|div|dl|nav|ol|section|ul)\b")
_XHTML = re.compile(r"<\?xml\b|xmlns=.http://www\.w3\.org/1999/xhtml")
_SELF_CLOSING = re.compile(r"<(?!br\b)([a-z][a-z0-9]*+)(?:\s[^<>]*+(?<=/)|/)>")


def read(path: Path) -> Iterator[Part]:
    """Yield the whole page."""
    yield read_page(read_text(path))


def read_page(markup: str) -> Part:
    """Return the title and blocks of a page."""
    # Estimated before parsing, which takes time as the square of the depth.
    steps = (-1 if closing else 1 for closing in _CONTAINER.findall(markup))
    check_nesting(max(accumulate(steps, lambda depth, step: max(depth + step, 0), initial=0)))
    if _XHTML.search(markup, 0, 1000):  # where <script/> is empty, and does not swallow the page
        markup = _SELF_CLOSING.sub(lambda tag: f"{tag[0][:-2]}></{tag[1]}>", markup)
    page = LexborHTMLParser(markup, scripting=True)
    title = page.css_first("head > title")
    blocks = (block for box in _without_menus(lay_out(page)) for block in _by_convention(box))
    return Part(blocks, " ".join(title.text().split()) if title else "")


def parse(markup: str) -> Iterator[Block]:
    """Yield the blocks of a page, or of a piece of one."""
    yield from read_page(markup).blocks


def _without_menus(boxes: list[Box]) -> list[Box]:
    """Leave out runs of navigation links, and a heading that stands over nothing else."""
    kept: list[Box] = []
    emptied = 0  # the level of the last block, if it is a heading with a menu after it
    for is_links, group in groupby(boxes, lambda box: box.n_menu_links > 0):
        run = list(group)
        if is_links and sum(box.n_menu_links for box in run) >= MIN_MENU_LINKS:
            emptied = kept[-1].block.level if kept and kept[-1].block.kind is Kind.HEADING else 0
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
    elif "\n" not in block.text and is_question(block.text):
        yield Block(Kind.HEADING, block.text, _QUESTION_LEVEL)
    elif box.is_bold and _is_title(block.text):
        yield Block(Kind.HEADING, block.text, _BOLD_LEVEL)
    else:
        lines = ((line, field_cells(line)) for line in block.text.split("\n"))
        for are_fields, group in groupby(lines, lambda pair: bool(pair[1])):
            if are_fields:
                yield from (Block(Kind.FIELD, line, cells=cells) for line, cells in group)
            else:
                yield Block(Kind.PARAGRAPH, "\n".join(line for line, _ in group))


def _is_title(text: str) -> bool:
    is_one_line = len(text) <= _MAX_HEADING_CHARACTERS and "\n" not in text
    return is_one_line and text[-1] not in ".,:;!" and not field_cells(text)
