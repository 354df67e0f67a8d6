"""The text of a Word document: its body and tables, then notes, headers and footers."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import docx
from docx.oxml import parse_xml

from holoqa.formats.layout import Gap, lay_out
from holoqa.formats.plain import parse
from holoqa.text.blocks import Part
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DECOMPRESSED_BYTES, MAX_DOCUMENT_BYTES

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what Word wraps an encrypted document in
_MARGINS = ("/footnotes", "/endnotes", "/header", "/footer")
_UNSEEN = {"del", "moveFrom", "Fallback"}  # tracked deletions, and a text box's second copy
_AROUND = {"p": Gap.PARAGRAPH, "tc": Gap.CELL, "tr": Gap.ROW}
_MARKS: dict[str, str | Gap] = {"tab": " ", "noBreakHyphen": "-", "br": Gap.LINE, "cr": Gap.LINE}


def read(path: Path) -> Iterator[Part]:
    """Yield the whole document."""
    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            raise HoloQAError("encrypted, or in Word's old .doc format")
        try:
            roots = _roots(file)
        except HoloQAError:
            raise
        except Exception as error:  # zipfile, zlib, lxml and python-docx share no base class
            raise HoloQAError("damaged, or not a Word document") from error
    yield Part(parse(lay_out(piece for root in roots for piece in _pieces(root))))


def _roots(file: IO[bytes]) -> list[Any]:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    for suffix, limit in ((".xml", MAX_DOCUMENT_BYTES), ("", MAX_DECOMPRESSED_BYTES)):
        if sum(one.file_size for one in members if one.filename.endswith(suffix)) > limit:
            raise HoloQAError(f"expands past the limit of {limit:,} bytes")
    document = docx.Document(file)
    margins = [link for link in document.part.rels.values() if link.reltype.endswith(_MARGINS)]
    return [document.element, *(parse_xml(link.target_part.blob) for link in margins)]


def _pieces(element: Any) -> Iterator[str | Gap]:
    """Walk the XML: python-docx's paragraphs leave out insertions, form fields and text boxes."""
    name = str(element.tag).rpartition("}")[2]
    if name == "t":
        yield element.text or ""
    elif name in _MARKS:
        yield _MARKS[name]
    elif name not in _UNSEEN:
        yield _AROUND.get(name, Gap.NONE)
        for child in element:
            yield from _pieces(child)
        yield _AROUND.get(name, Gap.NONE)
