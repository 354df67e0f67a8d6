"""Web pages, as the blocks that a browser shows."""

from collections.abc import Iterator
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.formats.html.page import read_page
from holoqa.text.blocks import Block, Part


def read(path: Path) -> Iterator[Part]:
    """Yield the whole page."""
    yield read_page(read_text(path))


def parse(markup: str) -> Iterator[Block]:
    """Yield the blocks of a page, or of a piece of one."""
    yield from read_page(markup).blocks
