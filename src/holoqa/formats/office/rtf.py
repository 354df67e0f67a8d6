"""A Rich Text Format document."""

import re
from collections.abc import Iterator
from typing import IO

from holoqa.errors import HoloQAError
from holoqa.formats.office.converter import convert
from holoqa.formats.symbol_fonts import in_font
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
_SYMBOL_FONT = re.compile(rb"\\f(\d+)\\[^;]{0,120}?[ }](Symbol|Wingdings(?: 2)?)[;{]")
_CHARACTER = re.compile(
    rb"\\u(?P<code>-?\d{1,5}) ?(?:\\'\w\w|\?)?|\\'(?P<byte>[0-9a-fA-F]{2})|[^\\{}\r\n]"
)
_AFTER_FONT = re.compile(
    rb"(?P<words>\\f(?P<font>\d++)(?:\s*+\\(?![uf]-?\d|par|plain)[a-z]++-?\d*+){0,20}+ ?[\r\n]*+)"
    rb"(?P<text>(?:%b){1,200}+)" % _CHARACTER.pattern
)


def read(file: IO[bytes]) -> Iterator[Part]:
    """Yield the whole document."""
    data = file.read(MAX_RTF_BYTES + 1)
    if len(data) > MAX_RTF_BYTES:
        raise HoloQAError(f"larger than the limit of {MAX_RTF_BYTES:,} bytes")
    yield Part(parse(data))


def parse(data: bytes) -> Iterator[Block]:
    """Yield a document's blocks."""
    data = _CONTROL_WORD.sub(lambda word: _RESTYLED.get(word[1], word[0]), data)
    return convert(_spell_symbols(data), "rtf")


def _spell_symbols(data: bytes) -> bytes:
    """Turn the text that follows a change to a font of symbols into the characters it shows."""
    fonts = dict(_SYMBOL_FONT.findall(data))

    def spell(match: re.Match[bytes]) -> bytes:
        if match["font"] not in fonts or match["text"].endswith(b";"):  # as in the list of fonts
            return match[0]
        stored = "".join(map(_character, _CHARACTER.finditer(match["text"])))
        shown = in_font(stored, fonts[match["font"]].decode())
        return match["words"] + b"{\\uc0%b}" % b"".join(b"\\u%d " % ord(one) for one in shown)

    return _AFTER_FONT.sub(spell, data) if fonts else data


def _character(match: re.Match[bytes]) -> str:
    if match["code"]:
        return chr(int(match["code"]) % 0x10000)
    return chr(int(match["byte"], 16) if match["byte"] else match[0][0])
