"""Choose an office file's reader by its content, and give any damage one error."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from importlib import import_module
from pathlib import Path

from lxml import etree

from holoqa.errors import HoloQAError
from holoqa.formats.office import rtf
from holoqa.formats.office.package import DAMAGED, Package
from holoqa.text.blocks import Part

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what Office wraps an encrypted file in
# Modules of this package, each with a function ``read(package) -> Iterator[Part]``.
_BY_MAIN_ELEMENT = {"document": "word", "workbook": "sheets", "presentation": "slides"}
# zipfile raises RuntimeError for unknown methods, and ValueError for impossible offsets.
_UNPACKING = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    EOFError,
    RuntimeError,
)
_DAMAGE = (*_UNPACKING, etree.LxmlError, LookupError, ValueError, OverflowError)


def read(path: Path) -> Iterator[Part]:
    """Yield a document whole, or each sheet or slide."""
    with path.open("rb") as file:
        signature = file.peek()
        if signature.startswith(_COMPOUND_FILE):
            raise HoloQAError("encrypted, or in Office's old binary format")
        try:
            if signature.startswith(rtf.SIGNATURE):
                parts = rtf.read(file)
            else:
                package = Package(file)
                parts = import_module(f"{__package__}.{_reader(package)}").read(package)
            yield from parts
        except HoloQAError:
            raise
        except _DAMAGE as error:
            raise HoloQAError(DAMAGED) from error


def _reader(package: Package) -> str:
    if "META-INF/container.xml" in package:
        return "epub"
    if "content.xml" in package:
        return "opendocument"
    return _BY_MAIN_ELEMENT[package.root_name(package.main)]
