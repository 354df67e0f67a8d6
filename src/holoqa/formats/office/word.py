"""A Word document: its headers and footers, then its body with its notes."""

import io
import re
from collections.abc import Iterator
from itertools import takewhile

from holoqa.decoding import decode
from holoqa.formats import plain
from holoqa.formats.lists import check_box
from holoqa.formats.office import rtf
from holoqa.formats.office.converter import MARK, convert
from holoqa.formats.office.drawings import equation_text, format_charts
from holoqa.formats.office.package import (
    Element,
    Package,
    add,
    attribute,
    is_on,
    local_name,
    remove,
    run_properties,
    set_attribute,
)
from holoqa.formats.symbol_fonts import in_font
from holoqa.text.blocks import Block, Kind, Part

_CONTENTS_STYLE = re.compile(r"(?i)toc (?:\d|heading)|table of figures")
_HEADING_STYLE = re.compile(r"(?i)heading (\d)")
_BODY_LEVEL = 9  # the outline level of text that is no heading
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b")
_PAGE_NUMBER = re.compile(rf"(?i)[|\u2013 -]{{0,3}}(?:page )?{MARK}(?: ?(?:of|/) ?{MARK})?(?: -$)?")
_FIRST_ROW = 0x20  # of a table's look


def read(package: Package) -> Iterator[Part]:
    """Yield the whole document."""
    yield Part(list(_blocks(package, _attachments(package))))


def _blocks(package: Package, inserts: dict[str, list[Block]]) -> Iterator[Block]:
    body = package.xml(package.main).find("{*}body")
    if body is None:
        raise LookupError("no body")
    margins = list(_margins(package, body))
    styles = [package.xml(name) for name in package.linked(package.main, "styles")]
    notes = [package.xml(name) for name in package.linked(package.main, "footnotes", "endnotes")]
    _drop_contents(body, styles)
    for root in (body, *margins, *notes, *styles):
        _spell_out(root)
        _move_text_boxes(root)
        _restyle(root)
        _lower_headings(root)
    _embolden_header_rows(body, styles)
    format_charts(package, package.main)

    # The converter reads no header or footer, so they go first in the body, up to a mark.
    end = add(body, "p")
    add(end, "r/t", MARK * 2)
    body[:0] = [*(paragraph for margin in margins for paragraph in _paragraphs(margin)), end]
    blocks = convert(package.save(), "docx", inserts)
    marginal = takewhile(lambda block: block.text != MARK * 2, blocks)
    texts = (_PAGE_NUMBER.sub("", block.text).strip() for block in marginal)
    yield from (Block(Kind.PARAGRAPH, text) for text in dict.fromkeys(texts) if text)
    yield from blocks


def _margins(package: Package, body: Element) -> Iterator[Element]:
    """Yield the headers and footers that some page shows, with a mark for each page number."""
    links = package.links(package.main)
    settings = (package.xml(name) for name in package.linked(package.main, "settings"))
    is_shown = {
        "first": any(map(is_on, body.iter("{*}titlePg"))),
        "even": any(is_on(root.find("{*}evenAndOddHeaders")) for root in settings),
    }
    shown = (
        links.get(attribute(reference, "id"))
        for reference in body.iter("{*}headerReference", "{*}footerReference")
        if is_shown.get(attribute(reference, "type"), True)
    )
    for name in dict.fromkeys(link.part for link in shown if link and link.part in package):
        root = package.xml(name)
        is_page_number = False
        for element in root.iter("{*}fldSimple", "{*}instrText", "{*}fldChar", "{*}t"):
            if local_name(element) == "t":
                element.text = MARK if is_page_number else element.text
                is_page_number = False
            elif attribute(element, "fldCharType") == "end":
                is_page_number = False
            elif _PAGE_FIELD.match(attribute(element, "instr") or element.text or ""):
                is_page_number = True
        yield root


def _paragraphs(element: Element) -> list[Element]:
    if local_name(element) == "p":
        return [element]
    return [paragraph for child in element for paragraph in _paragraphs(child)]


def _drop_contents(body: Element, styles: list[Element]) -> None:
    """Leave out the text of a table of contents, which repeats headings with page numbers."""
    ids = {
        attribute(style, "styleId")
        for root in styles
        for style in root.iter("{*}style")
        if _CONTENTS_STYLE.fullmatch(attribute(style.find("{*}name")))
    }
    for paragraph in list(body.iter("{*}p")) if ids else ():
        if attribute(paragraph.find("{*}pPr/{*}pStyle")) in ids:
            for text in paragraph.iter("{*}t"):
                text.text = ""


def _spell_out(root: Element) -> None:
    """Turn into plain runs the text that the converter would drop, or give as TeX."""
    for fonts in root.iterfind(".//{*}r/{*}rPr/{*}rFonts"):
        for text in fonts.getparent().itersiblings("{*}t"):
            text.text = in_font(text.text or "", attribute(fonts, "ascii"))
    for element in list(root.iter("{*}sym", "{*}noBreakHyphen", "{*}ruby")):
        text = _characters(element)
        element.clear()
        element.tag, element.text = element.tag.replace(local_name(element), "t"), text
    for tag in ("{*}oMathPara", "{*}oMath"):
        for equation in list(root.iter(tag)):
            is_in_line = next(equation.iterancestors("{*}p"), None) is not None
            text = add(root, "r/t" if is_in_line else "p/r/t", equation_text(equation))
            equation.getparent().replace(equation, root[-1])
    for field in list(root.iter("{*}ffData")):
        start = field.getparent()
        start.addprevious(add(start, "t", _form_value(field)))
    for prompt in list(root.iter("{*}showingPlcHdr")):
        if is_on(prompt):
            for content in prompt.getparent().itersiblings("{*}sdtContent"):
                for text in content.iter("{*}t"):
                    text.text = ""


def _characters(element: Element) -> str:
    match local_name(element):
        case "sym":
            code = int(attribute(element, "char"), 16)
            return in_font(
                chr(code - 0xF000 if code >> 8 == 0xF0 else code), attribute(element, "font")
            )
        case "ruby":
            return "".join(text.text or "" for text in element.iterfind("{*}rubyBase//{*}t"))
    return "-"


def _form_value(field: Element) -> str:
    """Return what a check box or drop-down list shows. A text field holds its own text."""
    if (box := field.find("{*}checkBox")) is not None:
        state = box.find("{*}checked")
        return check_box(is_on(box.find("{*}default") if state is None else state))
    entries = dict(enumerate(map(attribute, field.iterfind("{*}ddList/{*}listEntry"))))
    chosen, default = (
        attribute(field.find(f"{{*}}ddList/{{*}}{n}")) for n in ("result", "default")
    )
    return entries.get(int(chosen or default or 0), "")


def _move_text_boxes(root: Element) -> None:
    """Put a text box after its paragraph's text, so that it does not cut a sentence in two."""
    for drawing in list(root.iter("{*}drawing", "{*}pict", "{*}AlternateContent")):
        run = drawing.getparent()
        is_in_line = local_name(run) == "r" and local_name(run.getparent()) == "p"
        if is_in_line and drawing.find(".//{*}txbxContent") is not None:
            add(run.getparent(), "r").append(drawing)


def _restyle(root: Element) -> None:
    """Make hidden text struck, and superscripts alone italic."""
    for italic in list(root.iter("{*}i")):
        remove(italic)
    for hidden in list(root.iter("{*}vanish")):
        if is_on(hidden) or hidden.getparent().find("{*}strike") is None:
            hidden.tag = hidden.tag.replace("}vanish", "}strike")
            hidden.getparent().insert(0, hidden)
    for alignment in root.iter("{*}vertAlign"):
        alignment.tag = alignment.tag.replace("}vertAlign", "}i")
        set_attribute(alignment, "val", str(int(attribute(alignment) == "superscript")))


def _lower_headings(root: Element) -> None:
    """Put headings below the title, which the converter ranks with the first of them."""
    for name in root.iterfind("{*}style/{*}name"):
        if match := _HEADING_STYLE.fullmatch(attribute(name)):
            set_attribute(name, "val", f"heading {int(match[1]) + 1}")
    for outline in root.iter("{*}outlineLvl"):
        if (level := int(attribute(outline) or _BODY_LEVEL) + 1) < _BODY_LEVEL:
            set_attribute(outline, "val", str(level))


def _embolden_header_rows(body: Element, styles: list[Element]) -> None:
    """Mark the rows that repeat on each page, or that a table's style sets off."""
    with_header = {
        attribute(part.getparent(), "styleId")
        for root in styles
        for part in root.iter("{*}tblStylePr")
        if attribute(part, "type") == "firstRow"
    }
    rows = [mark.getparent().getparent() for mark in body.iter("{*}tblHeader") if is_on(mark)]
    for table in body.iter("{*}tbl"):
        look = table.find("{*}tblPr/{*}tblLook")
        has_first = attribute(look, "firstRow") in ("1", "true")
        if attribute(table.find("{*}tblPr/{*}tblStyle")) in with_header and (
            has_first or int(attribute(look) or "0", 16) & _FIRST_ROW
        ):
            rows += table.findall("{*}tr")[:1]
    for run in [run for row in rows for run in row.iter("{*}r")]:
        add(run_properties(run), "b")


def _attachments(package: Package) -> dict[str, list[Block]]:
    """Read the files that Word shows as part of the text, and leave a mark in place of each."""
    links = package.links(package.main)
    inserts = {}
    for number, chunk in enumerate(list(package.xml(package.main).iter("{*}altChunk"))):
        link = links.get(attribute(chunk, "id"))
        if link and link.part in package:
            inserts[mark := f"{MARK}{number}"] = list(_attachment(package, link.part))
            chunk.tag = chunk.tag.replace("}altChunk", "}p")
            add(chunk, "r/t", mark)
    return inserts


def _attachment(package: Package, name: str) -> Iterator[Block]:
    from holoqa.formats import html, mail  # slow to import, and seldom needed

    data = package.read(name)
    if data.startswith(b"PK"):
        inner = Package(io.BytesIO(data))
        inner.n_bytes = package.n_bytes
        yield from _blocks(inner, {})
        package.n_bytes = inner.n_bytes
    elif data.startswith(rtf.SIGNATURE):
        yield from rtf.parse(data)
    elif name.lower().endswith((".mht", ".mhtml")):
        yield from mail.parse_page(data)
    else:
        yield from (plain if name.lower().endswith(".txt") else html).parse(decode(data))
