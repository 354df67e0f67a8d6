"""Plain text, exactly as it is written: each block is a slice of it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.formats.plain.layout import Layout
from holoqa.formats.plain.pages import page_spans
from holoqa.text.blocks import Anchor, Block, Kind, Part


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
        for page, (start, end) in enumerate(page_spans(text), 1):
            yield from (replace(block, page=page) for block in layout.blocks(start, end))
    elif "\n" in body or "\r" in body or "\u2029" in body:
        yield from Layout(text).blocks(0, len(text))
    elif body:
        start = text.index(body[0])
        yield Block(Kind.PARAGRAPH, body, anchors=(Anchor(0, start, start + len(body)),))
