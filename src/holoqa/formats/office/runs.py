# ruff: noqa: RUF001
"""Join runs of formatted text into what a person reads: superscripts, symbols and check boxes."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

BREAK = "\u2064"
"""An invisible mark that becomes a space between digits, as in ``1 3/4``, and else is dropped."""

_BREAKS = re.compile(rf"(?<=\d){BREAK}++(?=\d)")
_SPACES = re.compile(r"[^\S\n]++")
_LINE_ENDS = re.compile(r" ?\n\s*+")
_RAISED = str.maketrans("0123456789+-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")
_EXPONENT = re.compile(r"[\d+−–(), -]+")
_NOTE_NUMBERS = re.compile(r" ?\d[\d, –-]*")
_BASE = re.compile(r"(?<![\w.,])(?:10|\d|[a-z])\Z|(?<![^\W\d])(?:[cdkm]?m|ft|in|mi|yd)\Z|[x×]10\Z")
_BASE_CHARACTERS = 4
_ORDINAL = re.compile(r"(?i)(?:st|nd|rd|th|e|er|re|ère|ème|o)\b")
_BOX = re.compile("([☐☑☒])")
_OPTION = re.compile(r"\s*+\w[^.:?!]{0,60}\.?\s*+")

# Fonts that show another character than the one that is stored, from the code of the space on.
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼".ljust(128)
    + "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…│─↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑".ljust(81)
    + "⟩∫"
)
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL, ord(" "))),
    "wingdings": dict(zip(b"opq\xa8x\xfd\xfe\xfb\xfc\xdf\xe0\xe8", "☐☐☐☐☒☒☑✗✓←→→", strict=True)),
    "wingdings 2": dict(zip(b"\xa3QRSTOP", "☐☒☑☒☒✗✓", strict=True)),
}
_PRIVATE_USE = range(0xF000, 0xF100)  # where Office puts such a font's 256 characters


class Run(NamedTuple):
    """Text in one style."""

    text: str
    is_bold: bool = False
    is_raised: bool = False


def shown_text(runs: Iterable[Run]) -> str:
    """Return a paragraph's text, in which a superscript is never part of the number before it."""
    groups = groupby(runs, attrgetter("is_raised"))
    pieces = [("".join(run.text for run in group), is_raised) for is_raised, group in groups]
    texts = [text for text, _ in pieces]
    for index, (text, is_raised) in enumerate(pieces):
        if is_raised:
            before, after = texts[index - 1] if index else "", "".join(texts[index + 1 : index + 2])
            texts[index] = _superscript(text, before, after)
    text = _BREAKS.sub(" ", "".join(texts)).replace(BREAK, "")
    return _LINE_ENDS.sub("\n", _SPACES.sub(" ", _chosen_options(text))).strip()


def raised(text: str) -> str:
    """Return an exponent, or the mark of a note, as plain text."""
    if _EXPONENT.fullmatch(text):
        return text.translate(_RAISED)
    return f"^{text}" if text.isalnum() else f"^({text})"


def in_font(text: str, font: str) -> str:
    """Return the characters that a font shows for a text. Other pictures become spaces."""
    table = _FONTS.get(font.lower())
    if table is None:
        return text
    codes = (code & 0xFF if code in _PRIVATE_USE else code for code in map(ord, text))
    return "".join(table.get(code, " ") if code <= 0xFF else chr(code) for code in codes)


def _superscript(text: str, before: str, after: str) -> str:
    if text.isdigit() and after.startswith(("/", "⁄")) and after[1:2].isdigit():
        return BREAK + text  # a numerator
    if _NOTE_NUMBERS.fullmatch(text) and not _BASE.search(before[-_BASE_CHARACTERS:]):
        return f"[{text.strip()}]" + " " * text.endswith(" ")
    would_join = before[-1:].isdigit() and text[:1].isalnum() and not _ORDINAL.match(text)
    return raised(text) if would_join or _EXPONENT.fullmatch(text) else text


def _chosen_options(text: str) -> str:
    """Turn ``Send by: ☐ road ☒ rail`` into ``Send by: rail``, and leave what is less clear."""
    question, *rest = _BOX.split(text)
    boxes, options = rest[::2], rest[1::2]
    chosen = [option.strip(" ,;") for box, option in zip(boxes, options, strict=True) if box != "☐"]
    is_choice = len(boxes) > 1 and question.rstrip()[-1:] in ("", ":", "?")
    if chosen and is_choice and all(map(_OPTION.fullmatch, options)):
        return f"{question} {', '.join(chosen)}"
    return text
