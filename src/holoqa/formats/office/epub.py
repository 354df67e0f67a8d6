"""An EPUB book, which is web pages in an order."""

import re
from collections.abc import Iterator

from holoqa.decoding import decode
from holoqa.errors import HoloQAError
from holoqa.formats import html
from holoqa.formats.office.package import Package, resolve
from holoqa.text.blocks import Part

_ENCRYPTION = "META-INF/encryption.xml"  # which may also list fonts alone
_MOVED_UP = re.compile(r"top: -[\d.]++em;\s*+vertical-align: baseline")  # a superscript
_STYLESHEET = re.compile(r"""<link\s[^<>]*?href=["']([^"'<>]+\.css)["'][^<>]*>""")


def read(package: Package) -> Iterator[Part]:
    """Yield the whole book, without its table of contents."""
    container = package.xml("META-INF/container.xml")
    name = container.findall(".//{*}rootfile")[0].get("full-path", "")
    book = package.xml(name)
    items = {item.get("id"): item for item in book.iter("{*}item")}
    in_order = (items[entry.get("idref")] for entry in book.iter("{*}itemref"))
    chapters = [
        resolve(name, item.get("href", ""))
        for item in in_order
        if "nav" not in item.get("properties", "").split()
    ]
    if _ENCRYPTION in package:
        encrypted = package.xml(_ENCRYPTION).iter("{*}CipherReference")
        if not {resolve("", one.get("URI", "")) for one in encrypted}.isdisjoint(chapters):
            raise HoloQAError("encrypted")
    pages = [_with_styles(package, chapter) for chapter in chapters]
    blocks = (block for page in pages for block in html.parse(page))
    yield Part(blocks, title=book.findtext("{*}metadata/{*}title", "").strip())


def _with_styles(package: Package, chapter: str) -> str:
    """Return a page with its style sheets in it, since they say what is hidden or raised."""

    def style(link: re.Match[str]) -> str:
        name = resolve(chapter, link[1])
        rules = decode(package.read(name)) if name in package else ""
        return f"<style>{_MOVED_UP.sub('vertical-align: super', rules)}</style>"

    return _STYLESHEET.sub(style, decode(package.read(chapter)))
