"""Spans of text on a page, and the geometry that layout analysis shares.

Coordinates are in points, turned so that text reads left to right, with ``y`` growing downwards.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from holoqa.formats.lists import BULLETS, TICKED, UNTICKED

BY_LEFT, BY_RIGHT = attrgetter("left"), attrgetter("right")
BY_BASELINE, BY_ORDER = attrgetter("baseline"), attrgetter("order")
CELL_GAP = 0.7  # ems: wider than a space, even in a fixed-width font
ENUMERATOR = r"\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,5})[.)]|\d{1,2}(?:\.\d{1,2})+\."
_MARKER = re.compile(rf"[{BULLETS}{TICKED}{UNTICKED}]|{ENUMERATOR}")
_DASH_BULLETS = ("-", "\u2013", "*", "o")
_CURRENCIES = ("$", "\u00a3", "\u00a5", "\u20ac")


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    top: float
    right: float
    bottom: float


def upright(left: float, bottom: float, right: float, top: float, turns: int) -> Box:
    """Return a rectangle of PDF space as seen by text that is turned anticlockwise by quarters."""
    match turns:
        case 0:
            return Box(left, -top, right, -bottom)
        case 1:
            return Box(bottom, left, top, right)
        case 2:
            return Box(-right, bottom, -left, top)
    return Box(-top, -right, -bottom, -left)


@dataclass(slots=True)
class Span:
    """Words on one baseline with no wide gap: a line of a column or of a table's cell.

    :param order: Its place in the page's content stream.
    :param label: What a form calls it, if it is a field's value.
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    order: int
    label: str | None = None

    @property
    def top(self) -> float:
        """The height that capitals reach."""
        return self.baseline - 0.7 * self.size

    @property
    def is_prose(self) -> bool:
        """Whether it has enough words to be a line of a paragraph."""
        return sum(word[0].isalpha() for word in self.text.split()) >= 4

    @property
    def is_quantity(self) -> bool:
        """Whether it is a number, date or range with no letter in it."""
        return any(map(str.isdigit, self.text)) and not any(map(str.isalpha, self.text))

    def overlaps(self, other: Span) -> bool:
        """Say whether the two share part of their width."""
        return self.left < other.right and other.left < self.right

    def is_level_with(self, other: Span) -> bool:
        """Say whether the two are on one line."""
        return abs(self.baseline - other.baseline) < 0.4 * max(self.size, other.size)

    def extend(self, other: Span, separator: str) -> None:
        """Add what comes next on the line. The size is the greater, but not that of an initial."""
        if len(other.text) > 1 and (other.size > self.size or len(self.text) == 1):
            self.size, self.baseline = other.size, other.baseline
        if not any(map(str.isalnum, self.text)):
            self.is_bold = other.is_bold
        elif not other.is_bold and any(map(str.isalnum, other.text)):
            self.is_bold = False
        self.text += separator + other.text
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)


def split_lines(spans: Iterable[Span]) -> list[list[Span]]:
    """Group spans that are level with each other, from the top down and from left to right."""
    lines: list[list[Span]] = []
    for span in sorted(spans, key=BY_BASELINE):
        if lines and span.is_level_with(lines[-1][0]):
            lines[-1].append(span)
        else:
            lines.append([span])
    for line in lines:
        line.sort(key=BY_LEFT)
    return lines


def join_neighbours(spans: Iterable[Span]) -> list[Span]:
    """Join what was drawn apart but reads as one, and number the result in stream order."""
    joined: list[Span] = []
    for first, *others in split_lines(spans):
        joined.append(first)
        for span in others:
            last = joined[-1]
            separator = _separator(last, span, is_first=last is first)
            if separator is None:
                joined.append(span)
            else:
                if len(span.text) > len(last.text):
                    last.order = span.order
                last.extend(span, separator)
    joined.sort(key=BY_ORDER)
    for order, span in enumerate(joined):
        span.order = order
    return joined


def _separator(left: Span, right: Span, *, is_first: bool) -> str | None:
    gap = (right.left - left.right) / max(left.size, right.size)
    if gap < -0.5 or left.label is not None or right.label is not None:
        return None
    if left.text in _CURRENCIES and right.text.lstrip("(-")[:1].isdigit():
        return ""  # accounts set the sign at the far side of the cell
    is_dash_bullet = is_first and left.text in _DASH_BULLETS and right.text[0].isalpha()
    if gap < 4 and (is_dash_bullet or _MARKER.fullmatch(left.text)):
        return " "
    if gap < 0.35 and abs(left.order - right.order) > 1:
        return " " if gap > 0.1 else ""
    return None
