"""PDF files. PDFium gives glyphs and where they are, and the layout is worked out from that."""

import re
from collections.abc import Iterator
from pathlib import Path

from holoqa.errors import HoloQAError
from holoqa.formats.pdf.blocks import Layout
from holoqa.formats.pdf.pages import Page, read_pages
from holoqa.text.blocks import Part

_WORD = re.compile(r"[^\W_]+")
_FILE_NAME = re.compile(r"(?i)\.[a-z]{3,4}\Z|^Microsoft \w+ - |_")


def read(path: Path) -> Iterator[Part]:
    """Yield the document."""
    title, pages = read_pages(path)
    if not any(page.spans for page in pages):
        raise HoloQAError("no text in it; a scanned PDF needs text recognition (OCR) first")
    title = title if _is_meaningful(title, pages) else ""
    yield Part(Layout(pages).blocks(), title)


def _is_meaningful(title: str, pages: list[Page]) -> bool:
    """Say whether the first pages bear a title out. Many are left over from a template."""
    words = _WORD.findall(title.lower())
    shown = {
        word
        for page in pages[:2]
        for span in page.spans
        for word in _WORD.findall(span.text.lower())
    }
    n_shown = sum(word in shown for word in words)
    return len(words) > 1 and n_shown >= 0.75 * len(words) and not _FILE_NAME.search(title)
