"""A PowerPoint presentation: each slide that is shown, with its speaker's notes."""

from collections.abc import Iterator

from lxml import etree

from holoqa.formats.office.converter import convert, page_mark, pages
from holoqa.formats.office.drawings import equation_text, format_charts
from holoqa.formats.office.package import (
    Element,
    Package,
    add,
    attribute,
    is_set,
    remove,
    run_properties,
)
from holoqa.formats.symbol_fonts import in_font
from holoqa.text.blocks import Part

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_TITLES = ("title", "ctrTitle")


def read(package: Package) -> Iterator[Part]:
    """Yield each slide."""
    links = package.links(package.main)
    entries = package.xml(package.main).findall("{*}sldIdLst/{*}sldId")
    seen, templates = set(), {package.main}
    for number, entry in enumerate(entries, 1):
        name = links[attribute(entry, "id")].part
        slide = package.xml(name)
        if slide.get("show") in ("0", "false") or slide in seen:
            remove(entry)
            continue
        seen.add(slide)
        for part in (name, *package.linked(name, "notesSlide")):
            _prepare(package.xml(part))
        format_charts(package, name)
        for shapes in slide.iterfind("{*}cSld/{*}spTree"):
            _put_title_first(shapes, number)
        for layout in package.linked(name, "slideLayout"):
            templates.update((layout, *package.linked(layout, "slideMaster")))
    for name in templates:
        etree.strip_attributes(package.xml(name), "i")
    if seen:
        yield from pages(convert(package.save(), "pptx"))


def _prepare(root: Element) -> None:
    """Drop what is hidden, spell out equations and symbols, and mark headers and superscripts."""
    for properties in list(root.iter("{*}cNvPr")):
        if is_set(properties, "hidden"):
            remove(properties.getparent().getparent())
    for field in list(root.iter("{*}fld")):
        if field.get("type") == "slidenum":
            remove(field)
    for equation in root.findall(".//{*}p/{*}m"):
        text = "".join(map(equation_text, equation))
        equation.getparent().replace(equation, add(equation.getparent(), "r/t", text).getparent())
    for table in root.iter("{*}tblPr"):
        if is_set(table, "firstRow"):
            for run in table.getparent().iterfind("{*}tr[1]//{*}r"):
                run_properties(run).set("b", "1")
    etree.strip_attributes(root, "i")
    for properties in root.iter("{*}rPr"):
        if properties.get("baseline", "0")[:1] not in "-0":
            properties.set("i", "1")
        for text in properties.itersiblings("{*}t"):
            text.text = _in_fonts(text.text or "", properties)


def _in_fonts(text: str, properties: Element) -> str:
    """Read letters in a run's Latin font, and private-use characters in its symbol font."""
    latin, symbol = (properties.find(f"{{*}}{tag}") for tag in ("latin", "sym"))
    if latin is not None:
        text = in_font(text, latin.get("typeface", ""))
    if symbol is None:
        return text
    return "".join(
        in_font(one, symbol.get("typeface", "")) if one > "\xff" else one for one in text
    )


def _put_title_first(shapes: Element, number: int) -> None:
    """Begin with the slide's number and its title, wherever that is in the order of drawing."""
    marks = shapes.iterfind("{*}sp/{*}nvSpPr/{*}nvPr/{*}ph")
    titles = [next(one.iterancestors("{*}sp")) for one in marks if one.get("type") in _TITLES]
    start = add(shapes, "sp")
    add(start, "nvSpPr/nvPr/ph").set("type", "title")
    add(etree.SubElement(add(start, "txBody"), f"{_DRAWING}p"), "r/t", page_mark(number))
    shapes[:0] = [start, *titles]
