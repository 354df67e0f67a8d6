"""What stands before the items of a list: bullets, numerals and check boxes."""

import re

BULLETS = "•‣∙·■▪▫▶►◆○●◦➢"
BULLET = re.compile(rf"[{BULLETS}] ?|[-\u2013*] (?=[^\d\s])")  # "- 5" may be a number
TICKED, UNTICKED = "☒", "☐"
_BOX = re.compile(f"([{TICKED}☑{UNTICKED}])")
_OPTION = re.compile(r"\s*+\w[^.:?!]{0,60}\.?\s*+")
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_PLACES = ("m??", "cdm", "xlc", "ivx")


def roman(number: int) -> str:
    """Return a lower-case Roman numeral, or digits for a number that has none."""
    if not 0 < number < 4000:
        return str(number)
    return "".join(
        _ROMAN_DIGITS[int(digit)].translate(str.maketrans("ivx", letters))
        for digit, letters in zip(f"{number:04}", _ROMAN_PLACES, strict=True)
    )


def check_box(is_ticked: bool) -> str:
    """Return the character for a check box or a radio button."""
    return TICKED if is_ticked else UNTICKED


def chosen_options(text: str) -> str:
    """Turn ``Send by: ☐ road ☒ rail`` into ``Send by: rail``, and leave what is less clear."""
    question, *rest = _BOX.split(text)
    boxes, options = rest[::2], rest[1::2]
    pairs = zip(boxes, options, strict=True)
    chosen = [option.strip(" ,;") for box, option in pairs if box != UNTICKED]
    is_choice = len(boxes) > 1 and question.rstrip()[-1:] in ("", ":", "?")
    if chosen and is_choice and all(map(_OPTION.fullmatch, options)):
        return f"{question} {', '.join(chosen)}"
    return text
