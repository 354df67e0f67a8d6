"""The lines of plain text, and whether they were broken on purpose or only wrapped."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from holoqa.formats.conventions import SENTENCE_END, has_label
from holoqa.formats.lists import BULLETS
from holoqa.text.blocks import Block

MAX_SHORT_CHARACTERS = 50  # text is seldom wrapped at a smaller width
MIN_WIDTH = 30  # and never at a smaller one than this
_MAX_LINES = 500_000  # that are held at once

RULE = re.compile(r"([-=_*~^+#\u2014\u2500\u2550])(?: ?\1){2,}+")
ITEM = re.compile(
    rf"(?:(?P<bullet>[-*+\u2013{BULLETS}])"
    r"|\d{1,3}(?:\.\d{1,3})*+[.)]|\d{1,2}(?:\.\d{1,2})++(?=\s+[A-Z])"
    r"|\((?:\d{1,3}|[a-z]|[ivx]{1,4})\)|(?:[a-z]|[ivx]{1,4})[.)])\s++"
)
_FIRST_ITEM = re.compile(r"\W\s|\(?(?:\d+\.)*[1ai]\b")
_LINE_END = re.compile(r"\r\n?|[\n\u2029]|\Z")


class Line(NamedTuple):
    """A line that is not blank, without the white space around it.

    :param margin: The white space before it, which is ``indent`` columns wide.
    """

    text: str
    start: int
    end: int
    margin: str
    indent: int

    @property
    def has_stop(self) -> bool:
        """Whether it ends as a sentence or a lead-in does."""
        return bool(SENTENCE_END.search(self.text[-16:]))


class Found(NamedTuple):
    """The blocks in the lines from one up to ``stop``."""

    stop: int
    blocks: Sequence[Block] = ()


def iter_line_groups(text: str, start: int, end: int) -> Iterator[list[Line]]:
    """Yield the lines of ``text[start:end]``, from one blank line to the next."""
    lines: list[Line] = []
    for ending in _LINE_END.finditer(text, start, end):
        typed = text[start : ending.start()]
        if shown := typed.strip():
            margin = typed[: typed.index(shown[0])]
            start += len(margin)
            lines.append(Line(shown, start, start + len(shown), margin, len(margin.expandtabs())))
        if lines and (not shown or ending[0] in ("\u2029", "") or len(lines) == _MAX_LINES):
            yield lines
            lines = []
        start = ending.end()


def is_wrapped_prose(lines: Sequence[Line]) -> bool:
    """Say whether lines are sentences, broken only where the next word would not fit."""
    width = max(line.indent + len(line.text) for line in lines)
    if len(lines) < 3 or width < MIN_WIDTH or len({line.indent for line in lines[1:]}) > 1:
        return False
    if not all(_is_full(line, following, width) for line, following in pairwise(lines)):
        return False
    if any(one.text[-1] == ":" and begins_list(lines, n) for n, one in enumerate(lines[:-1], 1)):
        return False
    unmarked = [line for line in lines if not has_label(line.text) and not ITEM.match(line.text)]
    return 3 * len(unmarked) >= len(lines) and any(line.text[0].islower() for line in unmarked)


def runs_on(lines: Sequence[Line], index: int) -> bool:
    """Say whether a line goes on into the next, in the middle of a sentence."""
    line, following = lines[index], lines[index + 1]
    if line.has_stop or len(line.text) <= MAX_SHORT_CHARACTERS:
        return False
    width = max(other.indent + len(other.text) for other in lines[max(index - 2, 0) : index + 3])
    return _is_full(line, following, width) and not begins_list(lines, index + 1)


def begins_list(lines: Sequence[Line], index: int) -> bool:
    """Say whether a line is a first item or a field, and another like it soon follows."""
    line, *below = lines[index : index + 7]
    if ITEM.match(line.text):
        return bool(_FIRST_ITEM.match(line.text)) and any(ITEM.match(one.text) for one in below)
    return bool(below) and has_label(line.text) and has_label(below[0].text)


def _is_full(line: Line, following: Line, width: int) -> bool:
    word, _, _ = following.text.partition(" ")
    return line.indent + len(line.text) + len(word) + 5 > width  # people wrap a little unevenly
