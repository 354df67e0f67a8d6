"""The zip archive of XML parts that an office file is."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DOCUMENT_BYTES, MAX_XML_NODES

type Element = Any
"""An lxml element. Tags are matched in any namespace, since Strict files have their own."""

DAMAGED = "damaged, or not an office document"
_XML = (".xml", ".rels")
_PROLOGUE_BYTES = 100_000
_IS_ENCRYPTED = 1  # of a zip entry's flags


class Link(NamedTuple):
    """A relationship: the last word of its type, and the part that it leads to."""

    type: str
    part: str


class Package:
    """Reads parts, up to ``max_bytes`` in all. Changes to their XML are kept by :meth:`save`."""

    def __init__(self, file: IO[bytes]) -> None:
        self.max_bytes = MAX_DOCUMENT_BYTES
        self.n_bytes = 0
        self._archive = zipfile.ZipFile(file)
        self._members = {one.filename.lower(): one for one in self._archive.infolist()}
        self._trees: dict[str, Element] = {}
        if any(member.flag_bits & _IS_ENCRYPTED for member in self._members.values()):
            raise HoloQAError("encrypted")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    @cached_property
    def main(self) -> str:
        """The name of an Office file's document, workbook or presentation part."""
        return self.linked("", "officeDocument")[0]

    def open(self, name: str) -> IO[bytes]:
        """Open a part, which zipfile reads no further than the size that it declares."""
        member = self._members[name.lower()]
        self.count(member.file_size)
        return self._archive.open(member)

    def count(self, n_bytes: int) -> None:
        """Count some bytes towards the limit."""
        self.n_bytes += n_bytes
        if self.n_bytes > self.max_bytes:
            raise HoloQAError(f"expands past the limit of {self.max_bytes:,} bytes")

    def read(self, name: str) -> bytes:
        """Return a part."""
        with self.open(name) as file:
            return file.read()

    def xml(self, name: str) -> Element:
        """Return a part's root element, which is the same one each time."""
        if name.lower() not in self._trees:
            data = self.read(name)
            if data.count(b"<") - data.count(b"</") > MAX_XML_NODES:
                raise HoloQAError(f"has XML past the limit of {MAX_XML_NODES:,} nodes")
            parser = etree.XMLParser(resolve_entities=False)
            self._trees[name.lower()] = etree.fromstring(data, parser)
        return self._trees[name.lower()]

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """Yield some of a large part's elements, each of which is then forgotten."""
        with self.open(name) as file:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def root_name(self, name: str) -> str:
        """Return the name of a part's root element, without reading on."""
        with self._archive.open(self._members[name.lower()]) as file:
            start = io.BytesIO(file.read(_PROLOGUE_BYTES))
        _, root = next(etree.iterparse(start, ("start",), resolve_entities=False))
        return local_name(root)

    def links(self, name: str) -> dict[str, Link]:
        """Return a part's links to other parts, by id."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        return {
            link.get("Id"): Link(
                link.get("Type", "").rpartition("/")[2], resolve(name, link.get("Target", ""))
            )
            for link in (self.xml(listing).iter("{*}Relationship") if listing in self else ())
            if link.get("TargetMode") != "External"
        }

    def linked(self, name: str, *types: str) -> list[str]:
        """Return the parts that a part has some types of link to, leaving out missing ones."""
        links = self.links(name).values()
        return [link.part for link in links if link.type in types and link.part in self]

    def save(self) -> bytes:
        """Return the package as it now is, without pictures or other attachments."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, member in self._members.items():
                if name in self._trees:
                    data = etree.tostring(self._trees[name], encoding="utf-8")
                    archive.writestr(member.filename, data)
                elif name.endswith(_XML):
                    archive.writestr(member.filename, self.read(name))
        return buffer.getvalue()


def resolve(name: str, target: str) -> str:
    """Return the name of the part that a reference within the part ``name`` leads to."""
    return posixpath.normpath(posixpath.join("/", name, "..", unquote(target))).lstrip("/")


def local_name(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val", default: str = "") -> str:
    """Return an attribute's value in whichever namespace it has, or else without one."""
    if element is None:
        return default
    values = (value for key, value in element.items() if key.endswith(f"}}{name}"))
    return next(values, element.get(name, default))


def is_on(element: Element | None) -> bool:
    """Say whether a property such as ``<w:b/>`` is there, and not turned off."""
    return element is not None and attribute(element) not in ("0", "false", "off")


def is_set(element: Element, name: str) -> bool:
    """Say whether a Boolean attribute is true."""
    return element.get(name) in ("1", "true")


def add(parent: Element, path: str, text: str | None = None) -> Element:
    """Append nested elements, such as ``r/t``, in the parent's namespace. Return the innermost."""
    for name in path.split("/"):
        parent = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name))
    parent.text = text
    return parent


def run_properties(run: Element) -> Element:
    """Return a run's ``rPr``, which is added if it has none."""
    properties = run.find("{*}rPr")
    return add(run, "rPr") if properties is None else properties


def remove(element: Element) -> None:
    """Take an element out of its tree."""
    element.getparent().remove(element)


def set_attribute(element: Element, name: str, value: str) -> None:
    """Set an attribute in the element's own namespace."""
    element.set(etree.QName(etree.QName(element).namespace, name), value)
