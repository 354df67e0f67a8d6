"""The lines and shapes drawn on a page, which divide, strike out or show up its text."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from typing import Any

from pypdfium2 import PdfMatrix, PdfPage, raw

from holoqa.formats.pdf.spans import Box, upright

_RULE_WIDTH = 2.5  # points
_N_STRIPS = 64
_STRIP_CAPACITY = 250  # keeps a look-up short on a map or a dense plot
WHITE = 250  # the least of red, green and blue that cannot be told from paper


class Graphics:
    """A page's shapes, filed by height so that a look-up meets few of them."""

    def __init__(self, page: PdfPage, turns: int) -> None:
        left, bottom, right, top = page.get_bbox()
        self.page_box = upright(left, bottom, right, top, turns)
        self._images = self._new_strips()
        self._fills = self._new_strips()
        self._horizontals = self._new_strips()
        self._verticals = self._new_strips()
        count = raw.FPDFPage_CountObjects(page)
        objects = (raw.FPDFPage_GetObject(page.raw, index) for index in range(count))
        for kind, shape, bounds in _shapes(objects, None):
            box = upright(*bounds, turns)
            width, height = box.right - box.left, box.bottom - box.top
            if kind != raw.FPDF_PAGEOBJ_PATH:
                self._file(box, self._images)
            elif height < _RULE_WIDTH < width:
                self._file(box, self._horizontals)
            elif width < _RULE_WIDTH < height:
                self._file(box, self._verticals)
            elif _is_tinted(shape):
                self._file(box, self._fills)

    def has_image_at(self, x: float, y: float) -> bool:
        """Say whether a picture lies at a point."""
        return self._covers(x, y, self._images)

    def has_colour_at(self, x: float, y: float) -> bool:
        """Say whether anything but blank paper lies at a point."""
        return self._covers(x, y, self._fills) or self.has_image_at(x, y)

    def horizontal_rules(self, top: float, bottom: float) -> Iterator[Box]:
        """Yield the rules between two heights."""
        for strip in self._horizontals[self._strip(top) : self._strip(bottom) + 1]:
            yield from (box for box in strip if top < (box.top + box.bottom) / 2 < bottom)

    def vertical_rules(self, y: float) -> Iterator[float]:
        """Yield the ``x`` of each rule that crosses a height."""
        return ((box.left + box.right) / 2 for box in self._across(y, self._verticals))

    @staticmethod
    def _new_strips() -> list[list[Box]]:
        return [[] for _ in range(_N_STRIPS)]

    def _strip(self, y: float) -> int:
        share = (y - self.page_box.top) / max(self.page_box.bottom - self.page_box.top, 1)
        return int(min(_N_STRIPS - 1, max(0, share * _N_STRIPS)))

    def _file(self, box: Box, strips: list[list[Box]]) -> None:
        for strip in strips[self._strip(box.top) : self._strip(box.bottom) + 1]:
            if len(strip) < _STRIP_CAPACITY:
                strip.append(box)

    def _covers(self, x: float, y: float, strips: list[list[Box]]) -> bool:
        is_full = len(strips[self._strip(y)]) == _STRIP_CAPACITY
        return is_full or any(box.left <= x <= box.right for box in self._across(y, strips))

    def _across(self, y: float, strips: list[list[Box]]) -> Iterator[Box]:
        return (box for box in strips[self._strip(y)] if box.top <= y <= box.bottom)


def _shapes(
    objects: Iterator[Any], matrix: PdfMatrix | None
) -> Iterator[tuple[int, Any, tuple[float, float, float, float]]]:
    """Yield the type, handle and bounds of all but text, including what is in form XObjects."""
    left, bottom, right, top = (c_float() for _ in range(4))
    for shape in objects:
        kind = raw.FPDFPageObj_GetType(shape)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(shape, own)
            count = raw.FPDFFormObj_CountObjects(shape)
            inner = (raw.FPDFFormObj_GetObject(shape, index) for index in range(count))
            yield from _shapes(inner, PdfMatrix.from_raw(own).multiply(matrix or PdfMatrix()))
        elif kind != raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFPageObj_GetBounds(shape, left, bottom, right, top)
            bounds = left.value, bottom.value, right.value, top.value
            yield kind, shape, matrix.on_rect(*bounds) if matrix else bounds


def _is_tinted(path: Any) -> bool:
    fill_mode = c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, c_int())
    red, green, blue, alpha = (c_uint() for _ in range(4))
    raw.FPDFPageObj_GetFillColor(path, red, green, blue, alpha)
    return bool(fill_mode.value) and min(red.value, green.value, blue.value) < WHITE
