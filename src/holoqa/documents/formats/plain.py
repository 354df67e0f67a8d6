"""Plain text and Markdown, exactly as they are written."""

from collections.abc import Iterator
from pathlib import Path

from holoqa.decoding import decode, read_blocks
from holoqa.documents.formats.part import Part
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DOCUMENT_BYTES


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    yield Part(read_text(path))


def read_text(path: Path) -> str:
    """Return a file's text, with its line endings untouched."""
    limit = MAX_DOCUMENT_BYTES
    text = decode(b"".join(read_blocks(path, max_file_bytes=limit, max_decompressed_bytes=limit)))
    if "\0" in text:
        raise HoloQAError("binary, or UTF-16 without a byte-order mark")
    return text
