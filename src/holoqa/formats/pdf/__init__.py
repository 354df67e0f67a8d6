"""PDF files. PDFium gives glyphs and where they are, and the layout is worked out from that."""

from collections.abc import Iterator
from pathlib import Path

from holoqa.errors import HoloQAError
from holoqa.formats.pdf.blocks import Layout
from holoqa.formats.pdf.pages import read_pages
from holoqa.text.blocks import Part


def read(path: Path) -> Iterator[Part]:
    """Yield the document."""
    title, pages = read_pages(path)
    if not any(page.spans for page in pages):
        raise HoloQAError("no text in it; a scanned PDF needs text recognition (OCR) first")
    yield Part(Layout(pages).blocks(), title)
