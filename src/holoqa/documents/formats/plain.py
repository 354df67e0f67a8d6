"""Plain text and Markdown, exactly as they are written."""

import re
from collections.abc import Iterator
from pathlib import Path

from holoqa.decoding import decode, read_blocks
from holoqa.documents.formats.part import Part
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DOCUMENT_BYTES

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SAMPLE_CHARACTERS = 10_000
_MAX_CONTROL_SHARE = 0.02  # exports leave a stray NUL in real text; random bytes have 0.08


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    yield Part(read_text(path))


def read_text(path: Path) -> str:
    """Return a file's text, with its line endings untouched."""
    limit = MAX_DOCUMENT_BYTES
    text = decode(b"".join(read_blocks(path, max_file_bytes=limit, max_decompressed_bytes=limit)))
    sample = text[:_SAMPLE_CHARACTERS]
    if len(_CONTROL.findall(sample)) > _MAX_CONTROL_SHARE * len(sample):
        raise HoloQAError("binary, or UTF-16 without a byte-order mark")
    return text
