"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files."""

from holoqa.formats.office.dispatch import read

__all__ = ["read"]
