"""Plain text, exactly as it is written: each block is a slice of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.formats.plain_layout import Layout
from holoqa.text.blocks import Anchor, Block, Kind, Part
from holoqa.text.sentences import Span

_FENCE = re.compile(r"(?<![^\r\n])[ \t]*+(`{3,}+|~~~(?!~))([^`\r\n]*+)(?![^\r\n])")
_PAGE_NUMBER = re.compile(r"(?i)(?:\bpage |\A(?=(?:- ?)?\d+(?: ?-)?\Z)\D*)(\d{1,5})\b")
_FIRST_LINE = re.compile(r"\s*+([^\r\n]{1,200}+)(?:\r\n?+|\n)[ \t]*+[\r\n]")
_LAST_LINE_REVERSED = re.compile(r"\s*+([^\r\n]{1,200}+)(?:\n\r?+|\r)[ \t]*+[\r\n]")


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    text = read_text(path)
    yield Part(parse(text), source=text, verbatim=True)


def parse(text: str) -> Iterator[Block]:
    """Yield the blocks of ``text``, each a slice of it with one anchor.

    Form feeds divide it into pages. A text of one line is always one paragraph.
    """
    body = text.strip()
    if "\f" in body:
        layout = Layout(text)
        for page, (start, end) in enumerate(_pages(text), 1):
            yield from (replace(block, page=page) for block in _blocks(text, layout, start, end))
    elif "\n" in body or "\r" in body or "\u2029" in body:
        yield from _blocks(text, Layout(text), 0, len(text))
    elif body:
        start = text.index(body[0])
        yield Block(Kind.PARAGRAPH, body, anchors=(Anchor(0, start, start + len(body)),))


def _blocks(text: str, layout: Layout, start: int, end: int) -> Iterator[Block]:
    """Yield fenced code, which may hold anything, and the blocks around it."""
    opening = None
    has_fence = max(text.find("```", start, end), text.find("~~~", start, end)) >= 0
    for fence in _FENCE.finditer(text, start, end) if has_fence else ():
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            yield from layout.blocks(start, opening.start())
            yield from layout.code(opening.end(), fence.start())
            start, opening = fence.end(), None
    yield from layout.blocks(start, end)


def _pages(text: str) -> Iterator[Span]:
    """Yield each page's start and end, inside any running header and footer."""
    pages = text.split("\f")
    tops = [_FIRST_LINE.match(page) for page in pages]
    feet = [_LAST_LINE_REVERSED.match(page[::-1]) for page in pages]
    headers = _running([top[1] if top else "" for top in tops])
    footers = _running([foot[1][::-1] if foot else "" for foot in feet])
    start = 0
    for index, (page, top, foot) in enumerate(zip(pages, tops, feet, strict=True)):
        n_before = top.end(1) if top and index in headers else 0
        n_after = foot.end(1) if foot and index in footers else 0
        yield start + n_before, start + len(page) - n_after
        start += len(page) + 1


def _running(lines: list[str]) -> set[int]:
    """Return the pages on which a line only repeats, or gives the page's number.

    :param lines: The first or the last line of each page, if it is set apart.
    """
    pages_by_line = defaultdict[tuple[str, int | None], list[int]](list)
    for page, line in enumerate(lines):
        line = " ".join(line.split())
        if number := _PAGE_NUMBER.search(line):
            rest = line[: number.start(1)] + line[number.end(1) :]
            pages_by_line[rest, int(number[1]) - page].append(page)
        elif line:
            pages_by_line[line, None].append(page)
    enough = max(2, sum(map(bool, lines)) / 3)  # odd and even pages may differ
    return {
        page
        for (_, offset), pages in pages_by_line.items()
        if len(pages) >= enough
        for page in (pages[1:] if offset is None else pages)
    }
