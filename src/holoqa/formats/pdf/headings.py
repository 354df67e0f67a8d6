"""Tell headings by their type, and rank them."""

import re
from typing import NamedTuple

from holoqa.formats.conventions import CONTENTS_TITLE
from holoqa.formats.pdf.paragraphs import BULLET
from holoqa.formats.pdf.spans import Span

TABLE_CAPTION = re.compile(r"(?i)(?:table|exhibit|schedule) [A-Z]?[-.]?(?:\d|[IVX]+\b)")
FIGURE_CAPTION = re.compile(r"(?i)fig(?:ure|\.) ?\d")
_SECTION_NUMBER = re.compile(r"(\d{1,2}(?:\.[1-9]\d?)*)(?:\.0)?\.? ")
_MAX_LINES, _MAX_CHARACTERS = 4, 150
_LARGE = 1.14  # times the size of the body's type


class Heading(NamedTuple):
    """A heading's text, its section number if any, and a key that sorts the highest first."""

    text: str
    number: str
    style: tuple[int, int, bool, bool]


def as_heading(lines: list[Span], body_size: float) -> Heading | None:
    """Return the heading that a paragraph is, if it is short, and bold or large."""
    if len(lines) > _MAX_LINES:
        return None
    text = " ".join(line.text for line in lines)
    is_bold = all(line.is_bold for line in lines)
    scale = lines[0].size / body_size
    if (
        scale < (0.85 if is_bold else _LARGE)
        or not 2 < sum(map(str.isalpha, text)) <= len(text) <= _MAX_CHARACTERS
        or text.endswith((".", ",", ";"))
        or (text.endswith(":") and scale < _LARGE)
        or text[0].islower()
        or any(other.match(text) for other in (BULLET, TABLE_CAPTION, FIGURE_CAPTION))
    ):
        return None
    number = match[1] if (match := _SECTION_NUMBER.match(text)) else ""
    style = -round(lines[0].size), number.count("."), not is_bold, not text.isupper()
    return Heading(text, number, style)


def heading_levels(headings: list[Heading]) -> list[int]:
    """Return each heading's level, by its style.

    Front matter is often set larger than the sections that follow it, and yet holds none of
    them. Only a title that outranks every other heading stays above them.
    """
    styles = sorted({heading.style for heading in headings})
    ranks = {style: level for level, style in enumerate(styles, 1)}
    levels = [ranks[heading.style] for heading in headings]
    if not (start := _body_start(headings)):
        return levels
    # A style that the body uses too may be that of its parts or chapters.
    kept = set(levels[start:]) | ({1} if levels.count(1) == 1 else set())
    if CONTENTS_TITLE.fullmatch(headings[start - 1].text):
        kept.discard(levels[start - 1])
    front = [level if level in kept else max(level, levels[start]) for level in levels[:start]]
    return front + levels[start:]


def _body_start(headings: list[Heading]) -> int:
    """Return the index of the heading after the contents, or else of section 1, or else 0."""
    after = (n for n, one in enumerate(headings[:-1], 1) if CONTENTS_TITLE.fullmatch(one.text))
    return next(after, 0) or next((n for n, one in enumerate(headings) if one.number == "1"), 0)
