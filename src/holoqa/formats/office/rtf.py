"""A Rich Text Format document."""

import re
from collections.abc import Iterator
from typing import IO

from holoqa.errors import HoloQAError
from holoqa.formats.office.converter import convert
from holoqa.limits import MAX_RTF_BYTES
from holoqa.text.blocks import Block, Part

SIGNATURE = b"{\\rtf"

# Hidden and deleted text becomes struck, and superscripts alone italic.
_RESTYLED = {
    b"i": rb"\kerning0",  # which changes nothing, and still ends the word before it
    b"v": rb"\strike",
    b"deleted": rb"\strike",
    b"super": rb"\i",
    b"nosupersub": rb"\i0",
}
_CONTROL_WORD = re.compile(rb"\\\\|\\(i|v|deleted|super|nosupersub)(?![a-zA-Z])")


def read(file: IO[bytes]) -> Iterator[Part]:
    """Yield the whole document."""
    data = file.read(MAX_RTF_BYTES + 1)
    if len(data) > MAX_RTF_BYTES:
        raise HoloQAError(f"larger than the limit of {MAX_RTF_BYTES:,} bytes")
    yield Part(parse(data))


def parse(data: bytes) -> Iterator[Block]:
    """Yield a document's blocks."""
    return convert(_CONTROL_WORD.sub(lambda word: _RESTYLED.get(word[1], word[0]), data), "rtf")
