"""Plain text, exactly as it is written: each block is a slice of it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.formats.plain_layout import Layout
from holoqa.text.blocks import Anchor, Block, Kind, Part
from holoqa.text.sentences import Span

_FENCE = re.compile(r"(?<![^\r\n])[ \t]*+(`{3,}+|~~~(?!~))([^`\r\n]*+)(?![^\r\n])")
_PAGE_NUMBER = re.compile(r"(?i)\bpage \d+(?: of \d+)?|\A(?:- ?)?\d{1,4}(?: ?-)?\Z")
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
    for fence in _FENCE.finditer(text, start, end) if "```" in text or "~~~" in text else ():
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            yield from layout.blocks(start, opening.start())
            yield from layout.code(opening.end(), fence.start())
            start, opening = fence.end(), None
    yield from layout.blocks(start, end)


def _pages(text: str) -> Iterator[Span]:
    """Yield each page's start and end, inside any running header and footer.

    A line that runs without a page number is kept where it first appears.
    """
    pages = text.split("\f")
    edges = [(_FIRST_LINE.match(page), _LAST_LINE_REVERSED.match(page[::-1])) for page in pages]
    lines = [(top[1] if top else "", foot[1][::-1] if foot else "") for top, foot in edges]
    counts = Counter((side, _unnumbered(line)) for pair in lines for side, line in enumerate(pair))
    enough = max(2, sum(map(any, lines)) / 2)
    seen: set[str] = set()
    start = 0
    for page, matches, pair in zip(pages, edges, lines, strict=True):
        cuts = [0, 0]
        for side, (match, line) in enumerate(zip(matches, pair, strict=True)):
            is_running = counts[side, _unnumbered(line)] >= enough
            if match and is_running and (line in seen or _PAGE_NUMBER.search(line.strip())):
                cuts[side] = match.end(1)
            seen.add(line)
        yield start + cuts[0], start + len(page) - cuts[1]
        start += len(page) + 1


def _unnumbered(line: str) -> str:
    return _PAGE_NUMBER.sub("#", " ".join(line.split()))
