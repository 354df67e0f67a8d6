"""The text of a PDF."""

import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from holoqa.formats.plain import parse
from holoqa.text.blocks import Part
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_CONTEXT_CHARACTERS

_PDFIUM = threading.Lock()  # it allows one thread at a time, even on different documents
_LINE_END_HYPHEN = "\ufffe"  # PDFium's mark where it has joined a word across two lines


def read(path: Path) -> Iterator[Part]:
    """Yield each page."""
    try:
        with _PDFIUM, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
            pages = list(_texts(document))
    except pypdfium2.PdfiumError as error:
        if getattr(error, "err_code", None) in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise HoloQAError("encrypted; save a copy without the password") from error
        raise HoloQAError("damaged, or not a PDF") from error
    if not any(map(str.strip, pages)):
        raise HoloQAError("no text in it; a scanned PDF needs text recognition (OCR) first")
    for number, text in enumerate(pages, 1):
        yield Part(text, page=number)


def _texts(document: pypdfium2.PdfDocument) -> Iterator[str]:
    n_characters = 0
    for page in document:
        with closing(page):
            text = page.get_textpage().get_text_range()
        n_characters += len(text)
        if n_characters > MAX_CONTEXT_CHARACTERS:
            raise HoloQAError(f"past the limit of {MAX_CONTEXT_CHARACTERS:,} characters")
        yield text.replace(_LINE_END_HYPHEN, "").replace("\r\n", "\n")
