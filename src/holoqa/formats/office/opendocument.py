"""An OpenDocument text, spreadsheet or presentation, as LibreOffice writes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from lxml import etree

from holoqa.errors import HoloQAError
from holoqa.formats.office.converter import convert, page_mark, pages
from holoqa.formats.office.package import Element, Package, add, attribute, remove, set_attribute
from holoqa.formats.symbol_fonts import in_font
from holoqa.text.blocks import Part

_FO, _OFFICE, _STYLE, _TEXT, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("xsl-fo-compatible", "office", "style", "text", "presentation")
)
_MANIFEST = "META-INF/manifest.xml"


def read(package: Package) -> Iterator[Part]:
    """Yield a text whole, or each sheet or slide."""
    if _MANIFEST in package and b"encryption-data" in package.read(_MANIFEST):
        raise HoloQAError("encrypted")
    content = package.xml("content.xml")
    roots = [content, *([package.xml("styles.xml")] if "styles.xml" in package else [])]
    hidden = {name for root in roots for name in _restyle(root)}
    _spell_symbols(content, roots)
    unseen = ("annotation", "table-of-content", "hidden-text", "page-number")
    etree.strip_elements(content, *(f"{{*}}{tag}" for tag in unseen), with_tail=False)
    for section in list(content.iter("{*}section")):
        if attribute(section, "display") == "none":
            remove(section)
    for number, page in enumerate(content.findall("{*}body/{*}presentation/{*}page"), 1):
        if attribute(page, "style-name") in hidden:
            remove(page)
        else:
            _mark_slide(page, number)
    for number, sheet in enumerate(content.findall("{*}body/{*}spreadsheet/{*}table"), 1):
        # The converter names sheets only where there are several.
        sheet.addnext(sheet.makeelement(sheet.tag))
        set_attribute(sheet, "name", page_mark(number, attribute(sheet, "name")))
        _empty_unseen_cells(sheet, hidden)
        if attribute(sheet, "style-name") in hidden:
            remove(sheet)
    yield from pages(convert(package.save(), "odt"))


def _restyle(root: Element) -> Iterator[str]:
    """Make hidden text struck, and superscripts alone italic. Yield the styles that hide."""
    for properties in root.iterfind(".//{*}style/*"):
        properties.attrib.pop(f"{_FO}font-style", None)
        if position := attribute(properties, "text-position"):
            is_raised = position.startswith("super") or position[0] in "123456789"
            properties.set(f"{_FO}font-style", "italic" if is_raised else "normal")
        is_struck = attribute(properties, "text-line-through-type", "none") != "none"
        if is_struck or properties.get(f"{_TEXT}display") == "none":
            properties.set(f"{_STYLE}text-line-through-style", "solid")
        if (
            attribute(properties, "text-line-through-style", "none") != "none"
            or attribute(properties, "display") == "false"
            or attribute(properties, "visibility") == "hidden"
        ):
            yield attribute(properties.getparent(), "name")


def _spell_symbols(content: Element, roots: list[Element]) -> None:
    """Turn text in a font of symbols into the characters that it shows."""
    families = {
        attribute(face, "name"): attribute(face, "font-family").strip("'")
        for root in roots
        for face in root.iter("{*}font-face")
    }
    fonts = {
        attribute(properties.getparent(), "name"): families.get(attribute(properties, "font-name"))
        for root in reversed(roots)
        for properties in root.iter("{*}text-properties")
    }
    for span in content.iter("{*}span"):
        if span.text and (font := fonts.get(attribute(span, "style-name"))):
            span.text = in_font(span.text, font)


def _mark_slide(page: Element, number: int) -> None:
    frame = add(page, "frame")
    frame.set(f"{_PRESENTATION}class", "title")
    etree.SubElement(add(frame, "text-box"), f"{_TEXT}p").text = page_mark(number)
    page.insert(0, frame)


def _empty_unseen_cells(sheet: Element, hidden_styles: set[str]) -> None:
    """Empty the cells that are struck, or in a hidden row or column."""
    columns = list(sheet.iter("{*}table-column"))
    starts = list(_starts(columns))
    for row in list(sheet.iter("{*}table-row")):
        for cell, start in zip(row, _starts(row), strict=False):
            column = columns[bisect_right(starts, start, hi=len(columns)) - 1] if columns else None
            style = attribute(cell, "style-name") or attribute(column, "default-cell-style-name")
            visibilities = {attribute(one, "visibility", "visible") for one in (row, column)}
            if len(cell) and (style in hidden_styles or visibilities != {"visible"}):
                del cell[:]
                cell.attrib.pop(f"{_OFFICE}value-type", None)


def _starts(elements: Iterable[Element]) -> Iterator[int]:
    """Yield the column at which each cell or column begins, since one may stand for many."""
    counts = (int(attribute(one, "number-columns-repeated", "1")) for one in elements)
    return accumulate(counts, initial=0)
