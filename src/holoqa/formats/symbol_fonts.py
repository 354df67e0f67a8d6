# ruff: noqa: RUF001
"""Symbol and Wingdings, which show another character than the one that is stored."""

from functools import cache

# From the code of the space on.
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
_PRIVATE_USE = 0xF000  # where Office puts such a font's 256 characters


def in_font(text: str, font: str) -> str:
    """Return the characters that a font shows for a text. Other pictures become spaces."""
    return text.translate(_translation(font.lower())) if font.lower() in _FONTS else text


@cache
def _translation(font: str) -> dict[int, str]:
    shown = {code: _FONTS[font].get(code, " ") for code in range(256)}
    private = {_PRIVATE_USE + code: character for code, character in shown.items()}
    return private | {code: shown[code] for code in shown if not chr(code).isspace()}
