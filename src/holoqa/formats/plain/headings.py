"""Headings in plain text. A wrong one mislabels all that follows, so doubt means no heading."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from holoqa.formats.conventions import (
    ANSWER_PREFIX,
    CALLOUT,
    QUESTION_LEVEL,
    QUESTION_PREFIX,
    has_label,
    is_question,
)
from holoqa.formats.plain.lines import ITEM, MAX_SHORT_CHARACTERS, MIN_WIDTH, RULE, Line
from holoqa.text.blocks import Block, Kind

# Levels 1 to 6 go to headings that are marked as such, and 8 to 13 to numbered ones.
_DIVISION_LEVEL, _CAPITALS_LEVEL, _TITLE_LEVEL = 7, 14, 15
_MAX_CHARACTERS = 300
_MAX_TITLE_CHARACTERS, _MAX_TITLE_WORDS, _MAX_UNMARKED_WORDS = 80, 10, 6

_HASHES = re.compile(r"(#{1,6})\s++([^#].*?)(?:\s++#+)?")
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2}){1,5}|\d{1,2}(?=\.))\.?\s++(?=[^\W\da-z])")
_DIVISION = re.compile(
    r"(?i:appendix|article|chapter|part|schedule|section) (?:\d+|[IVXL]+|[A-Z])\b(?![.\d]* [a-z])"
)
_SIGN_OFF = re.compile(r"(?i)(?:thanks|thank you|cheers|best|sincerely|(?:\w+ )?regards),?")
_GREETING = re.compile(r"(?i)(?:dear|hello|hi|hey)\b")


class Heading(NamedTuple):
    """A heading's level, its place in the text, and the number of lines that it takes up."""

    level: int
    start: int
    end: int
    n_lines: int = 1


class Place(NamedTuple):
    """A line among its neighbours.

    :param above: The line before it, unless that is blank.
    :param below: A few lines after it, up to a blank one.
    :param after: The lines after that blank one.
    :param previous: The latest block that has ended.
    :param is_in_prose: Whether ``above`` belongs to a paragraph that has yet to end.
    """

    line: Line
    above: Line | None
    below: Sequence[Line]
    after: Sequence[Line]
    previous: Block | None
    is_in_prose: bool


class HeadingFinder:
    """Ranks a text's styles of underline in the order in which they appear."""

    def __init__(self) -> None:
        self._underlines: list[str] = []

    def find(self, place: Place) -> Heading | None:
        """Return the heading that begins at a line, if one does."""
        line = place.line
        if len(line.text) > _MAX_CHARACTERS:
            return None
        if line.text[0] == "#":
            return _hashed(place)
        if heading := self._underlined(place) or _marked_question(place):
            return heading
        level = _question_level(place) if is_question(line.text) else _title_level(place)
        return Heading(level, line.start, line.end) if level else None

    def _underlined(self, place: Place) -> Heading | None:
        line, rule = place.line, place.below[0].text if place.below else ""
        if place.is_in_prose or not RULE.fullmatch(rule) or " " in rule or rule[0] == "_":
            return None
        if abs(len(rule) - len(line.text)) > 3 and (
            has_label(line.text) or not _is_title(line.text)
        ):
            return None
        has_overline = place.above is not None and place.above.text == rule
        if (style := rule[0] * (1 + has_overline)) not in self._underlines:
            self._underlines.append(style)
        return Heading(min(self._underlines.index(style) + 1, 6), line.start, line.end, 2)


def _hashed(place: Place) -> Heading | None:
    line = place.line
    if line.indent or not (match := _HASHES.fullmatch(line.text)):
        return None
    near = [other.text for other in (place.above, *place.below[:1]) if other]
    is_comment = place.is_in_prose or any(text[:2] in ("# ", "#") for text in near)
    if match[1] == "#" and is_comment:
        return None
    return Heading(len(match[1]), line.start + match.start(2), line.start + match.end(2))


def _marked_question(place: Place) -> Heading | None:
    """Return a question after ``Q:``, which may be wrapped."""
    if not (prefix := QUESTION_PREFIX.match(place.line.text)):
        return None
    lines = [place.line, *place.below]
    answers = (n for n, line in enumerate(lines) if ANSWER_PREFIX.match(line.text))
    ends = (n for n, line in enumerate(lines, 1) if line.text[-1] == "?")
    if not (n_lines := next(answers, 0) or next(ends, 0)):
        return None  # "Q1: 4.2 million" is a field
    return Heading(QUESTION_LEVEL, place.line.start + prefix.end(), lines[n_lines - 1].end, n_lines)


def _question_level(place: Place) -> int:
    text, following = place.line.text, place.below or place.after
    is_in_faq = place.previous is not None and place.previous.level == QUESTION_LEVEL
    if place.is_in_prose and not (place.below and (is_in_faq or _follows_stop(place))):
        return 0
    if not following or _SIGN_OFF.fullmatch(following[0].text):
        return 0
    width = max(len(line.text) for line in (place.line, *place.below[:2]))
    is_wrapped = len(place.below) > 1 and MAX_SHORT_CHARACTERS < width < len(text) + 12
    is_listed = is_question(following[0].text) or _are_consecutive(text, following[0].text)
    return 0 if is_wrapped or is_listed else QUESTION_LEVEL


def _title_level(place: Place) -> int:
    """Return the level of a line that is a heading by its wording and its place, or 0."""
    text, following = place.line.text, place.below or place.after
    previous = None if place.is_in_prose else place.previous
    if not following or not _is_title(text) or not _stands_apart(place):
        return 0
    next_text = following[0].text
    if number := _NUMBERED.match(text):
        item = previous.text if previous and previous.kind is Kind.ITEM else ""
        is_listed = _are_consecutive(text, next_text) or _are_consecutive(item, text)
        return 0 if is_listed else _DIVISION_LEVEL + 1 + number[1].count(".")
    if _DIVISION.match(text):
        return 0 if _DIVISION.match(next_text) else _DIVISION_LEVEL
    if (
        not text[0].isupper()
        or has_label(text)
        or _GREETING.match(text)
        or CALLOUT.fullmatch(text)
        or _SIGN_OFF.fullmatch(text)
    ):
        return 0
    if text.isupper() and sum(map(str.isalpha, text)) > 3:
        return 0 if place.below and next_text.isupper() else _CAPITALS_LEVEL
    has_body = len(following) > 1 or not _is_title(next_text) or has_label(next_text)
    is_short = len(text) <= MAX_SHORT_CHARACTERS and text.count(" ") < _MAX_UNMARKED_WORDS
    # Short lines in a row are a list or an address, unless the first is the document's title.
    if previous and previous.kind is Kind.PARAGRAPH and previous.anchors[0].start:
        is_short = is_short and not _is_title(previous.text)
    return _TITLE_LEVEL if has_body and is_short else 0


def _stands_apart(place: Place) -> bool:
    """Say whether a short line neither finishes what is above it nor begins what is below."""
    line, previous = place.line, None if place.is_in_prose else place.previous
    if place.is_in_prose and not (place.below and _follows_stop(place)):
        return False
    if previous and previous.level == QUESTION_LEVEL:
        return False
    if previous and previous.kind is not Kind.HEADING and previous.text[-1] in ":,":
        return False
    if previous and previous.kind is Kind.ITEM and place.above:
        return False
    if not place.below:
        return place.above is None or bool(RULE.fullmatch(place.above.text))
    below = place.below[0]
    is_marked = line.text.isupper() or _NUMBERED.match(line.text) or _DIVISION.match(line.text)
    if below.indent > line.indent + 1:
        return line.text.isupper()
    if ITEM.match(below.text) or "|" in below.text:
        return not place.is_in_prose
    is_longer = len(below.text) > max(2 * len(line.text), MAX_SHORT_CHARACTERS)
    is_record = len(line.text) < MIN_WIDTH and has_label(below.text)
    return below.text[0].isupper() and bool(is_longer or is_marked or is_record)


def _follows_stop(place: Place) -> bool:
    return place.above is not None and place.above.has_stop and place.above.text[-1] != ":"


def _is_title(text: str) -> bool:
    is_short = len(text) <= _MAX_TITLE_CHARACTERS and len(text.split()) <= _MAX_TITLE_WORDS
    return is_short and (text[-1].isalnum() or text[-1] in ")+#") and "\n" not in text


def _are_consecutive(text: str, other: str) -> bool:
    """Say whether one line's number comes just before another's, as in a list."""
    if not (first := _NUMBERED.match(text)) or not (second := _NUMBERED.match(other)):
        return False
    *outer, last = map(int, first[1].split("."))
    return [*outer, last + 1] == [*map(int, second[1].split("."))]
