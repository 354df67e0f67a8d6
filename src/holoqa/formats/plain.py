"""Plain text, exactly as it is written."""

from collections.abc import Iterator
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.text.blocks import Anchor, Block, Kind, Part
from holoqa.text.sentences import iter_paragraphs


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    text = read_text(path)
    yield Part(parse(text), source=text, verbatim=True)


def parse(text: str) -> Iterator[Block]:
    """Yield the blocks of ``text``, each a slice of it with one anchor."""
    for start, end in iter_paragraphs(text):
        yield Block(Kind.PARAGRAPH, text[start:end], anchors=(Anchor(0, start, end),))
