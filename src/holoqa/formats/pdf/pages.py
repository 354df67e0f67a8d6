"""Open a PDF with PDFium, and take from each page what layout analysis needs."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from holoqa.errors import HoloQAError
from holoqa.formats.pdf.forms import place_entries, read_entries, read_string
from holoqa.formats.pdf.glyphs import main_direction, read_spans
from holoqa.formats.pdf.graphics import Graphics
from holoqa.formats.pdf.spans import Span, join_neighbours
from holoqa.limits import MAX_CONTEXT_CHARACTERS, MAX_PDF_PAGES

_WORD = re.compile(r"[^\W_]+")
_FILE_NAME = re.compile(r"(?i)\.[a-z]{3,4}\Z|^Microsoft \w+ - |_")
_PDFIUM = threading.Lock()  # it allows one thread at a time, even on different documents


@dataclass(slots=True)
class Page:
    """The visible text of a page, in stream order.

    :param spans: Those in the page's main direction.
    :param turned: Those in each other direction.
    """

    number: int
    spans: list[Span]
    turned: list[list[Span]]
    graphics: Graphics


def read_pages(path: Path) -> tuple[str, list[Page]]:
    """Return the title in a PDF's metadata, if it is meaningful, and its pages."""
    try:
        with _PDFIUM, path.open("rb") as file, closing(PdfDocument(file)) as document:
            if len(document) > MAX_PDF_PAGES:
                raise HoloQAError(f"past the limit of {MAX_PDF_PAGES:,} pages")
            with _form_environment(document) as form:
                pages = list(_pages(document, form))
            title = read_string(raw.FPDF_GetMetaText, document, b"Title")
            return title if _is_meaningful(title, pages) else "", pages
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise HoloQAError("encrypted; save a copy without the password") from error
        raise HoloQAError("damaged, or not a PDF") from error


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


@contextmanager
def _form_environment(document: PdfDocument) -> Iterator[Any]:
    # PdfDocument.init_forms would log a warning for every form that also has an XFA version.
    callbacks = raw.FPDF_FORMFILLINFO(version=2)
    form = raw.FPDFDOC_InitFormFillEnvironment(document, callbacks)
    try:
        yield form
    finally:
        raw.FPDFDOC_ExitFormFillEnvironment(form)


def _pages(document: PdfDocument, form: Any) -> Iterator[Page]:
    n_characters = 0
    for number, source in enumerate(document, 1):
        with closing(source):
            page = _page(source, number, form)
        n_characters += sum(
            len(span.text) for spans in (page.spans, *page.turned) for span in spans
        )
        if n_characters > MAX_CONTEXT_CHARACTERS:
            raise HoloQAError(f"past the limit of {MAX_CONTEXT_CHARACTERS:,} characters")
        yield page


def _page(page: PdfPage, number: int, form: Any) -> Page:
    text = page.get_textpage()
    turns = main_direction(text)
    if page.get_rotation() != 90 * turns:  # PDFium orders each line as the page is displayed
        page.set_rotation(90 * turns)
        text = page.get_textpage()
    graphics = Graphics(page, turns)
    directions = read_spans(text, graphics, turns)
    spans = join_neighbours(directions.pop(turns))
    if entries := list(read_entries(page, form, turns)):
        spans = place_entries(entries, spans)
    return Page(number, spans, [*map(join_neighbours, directions.values())], graphics)
