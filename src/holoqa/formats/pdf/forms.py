"""What people have filled in or typed on a page, which a PDF keeps apart from its printed text."""

import math
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import replace
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

from holoqa.formats.lists import TICKED, UNTICKED, check_box
from holoqa.formats.pdf.spans import BY_BASELINE, BY_LEFT, BY_RIGHT, Box, Span, upright

_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD_FLAG = 1 << 13
_SIZE = 10  # points, taken for the size of what is typed


class Entry(NamedTuple):
    """A note, a check box or a field's value, where it is shown.

    :param name: What the file calls a field with a value.
    """

    text: str
    box: Box
    name: str | None = None


def read_entries(page: PdfPage, form: Any, turns: int) -> Iterator[Entry]:
    """Yield the notes, check boxes and filled fields that a page shows."""
    rectangle = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        text, name = "", None
        if not raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN:
            match raw.FPDFAnnot_GetSubtype(annotation):
                case raw.FPDF_ANNOT_FREETEXT:
                    text = read_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
                case raw.FPDF_ANNOT_WIDGET:
                    text, name = _field(form, annotation)
        raw.FPDFAnnot_GetRect(annotation, rectangle)
        raw.FPDFPage_CloseAnnot(annotation)
        if text:
            left, right = sorted((rectangle.left, rectangle.right))
            bottom, top = sorted((rectangle.bottom, rectangle.top))
            yield Entry(text, upright(left, bottom, right, top, turns), name)


def place_entries(entries: list[Entry], printed: list[Span]) -> list[Span]:
    """Return a page's spans with its entries, each field under the label printed next to it."""
    labels = sorted((span for span in printed if any(map(str.isalpha, span.text))), key=BY_BASELINE)
    spans = {span.order: span for span in printed}
    for number, (text, box, name) in enumerate(sorted(entries, key=lambda entry: entry.box.left)):
        level = _between(labels, box.top, min(box.bottom + 2, box.top + 3 * _SIZE))
        before = [span for span in level if span.right < box.left + _SIZE]
        label = max(before, key=BY_RIGHT, default=None)
        if text in (TICKED, UNTICKED):
            _mark(text, box, label, level)
            continue
        above = _above(labels, box)
        is_caption = above and label and not label.text.endswith(":") and above.size < label.size
        if name is not None and label and spans[label.order] is label and not is_caption:
            spans[label.order] = replace(label, text=text, right=box.right, label=label.text)
        else:
            order = sys.maxsize - len(entries) + number
            title = "" if name is None else above.text if above else name
            baseline = box.top + _SIZE
            spans[order] = Span(text, box.left, box.right, baseline, _SIZE, False, order, title)
    return list(spans.values())


def read_string(getter: Callable[..., int], *arguments: Any) -> str:
    """Return a string from a PDFium function that fills a buffer with UTF-16."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())


def _field(form: Any, widget: Any) -> tuple[str, str | None]:
    """Return what a widget shows, and its name unless it is a check box."""
    match raw.FPDFAnnot_GetFormFieldType(form, widget):
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            state = read_string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
            return check_box(state not in ("", "Off")), None
        case raw.FPDF_FORMFIELD_COMBOBOX | raw.FPDF_FORMFIELD_LISTBOX:
            chosen = (  # as they are shown: a choice's value may be a code
                read_string(raw.FPDFAnnot_GetOptionLabel, form, widget, index)
                for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
                if raw.FPDFAnnot_IsOptionSelected(form, widget, index)
            )
            value = ", ".join(chosen) or read_string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
        case raw.FPDF_FORMFIELD_TEXTFIELD if (
            not raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FLAG
        ):
            value = read_string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
        case _:
            return "", None
    tooltip = read_string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    return value, tooltip or read_string(raw.FPDFAnnot_GetFormFieldName, form, widget)


def _mark(tick: str, box: Box, before: Span | None, level: list[Span]) -> None:
    """Add a check box to the nearer of the texts on either side of it."""
    reach = min(box.left - before.right if before else math.inf, 2 * _SIZE)
    after = (span for span in level if -2 < span.left - box.right < reach)
    if label := min(after, key=BY_LEFT, default=None):
        label.text = f"{tick} {label.text}"
    elif before:
        before.text = f"{before.text} {tick}"


def _between(spans: list[Span], top: float, bottom: float) -> list[Span]:
    return spans[
        bisect_left(spans, top, key=BY_BASELINE) : bisect_left(spans, bottom, key=BY_BASELINE)
    ]


def _above(spans: list[Span], box: Box) -> Span | None:
    """Return the caption that begins just over a field."""
    near = _between(spans, box.top - _SIZE, box.top + 2)
    return next((span for span in reversed(near) if abs(span.left - box.left) < _SIZE), None)
