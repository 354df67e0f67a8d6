"""Put a page's spans together as paragraphs and tables, in reading order."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_low

from holoqa.formats import lists
from holoqa.formats.conventions import SENTENCE_END, has_label
from holoqa.formats.lists import TICKED, UNTICKED
from holoqa.formats.pdf.graphics import Graphics
from holoqa.formats.pdf.spans import BY_ORDER, ENUMERATOR, Box, Span
from holoqa.formats.pdf.tables import Table, find_tables

BULLET = re.compile(rf"{lists.BULLET.pattern}|o (?=[A-Z])")  # Word's second level is the letter o
ITEM = re.compile(rf"{BULLET.pattern}|(?:[{TICKED}{UNTICKED}]|{ENUMERATOR}) ")
_COLUMN_JUMP = 20  # ems up the page
_LOOK_BACK = 100  # regions that one drawn out of turn may be moved past


@dataclass
class Region:
    """A paragraph's lines or a table, and the room that it takes."""

    spans: list[Span]
    table: Table | None = None

    @cached_property
    def box(self) -> Box:
        """The bounds of its spans."""
        edges = [(span.left, span.top, span.right, span.baseline) for span in self.spans]
        lefts, tops, rights, bottoms = zip(*edges, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))


def find_regions(spans: list[Span], graphics: Graphics | None, leading: float) -> list[Region]:
    """Return regions in stream order, except that each comes before those below it.

    :param leading: The document's usual distance between wrapped lines, in ems.
    """
    regions: list[Region] = []
    for column in _columns(sorted(spans, key=BY_ORDER)):
        tables = [Region(table.spans, table) for table in find_tables(column, graphics)]
        taken = {id(span) for table in tables for span in table.spans}
        rest = sorted((span for span in column if id(span) not in taken), key=BY_ORDER)
        widths = [span.right - span.left for span in rest if span.is_prose]
        measure = median_low(widths) if len(widths) >= 10 else math.inf
        found = [
            Region(lines)
            for stack in _stacks(_lines(rest), leading)
            for lines in _split(stack, measure)
        ]
        for region in sorted(
            found + tables, key=lambda region: median_low(map(BY_ORDER, region.spans))
        ):
            recent = range(max(0, len(regions) - _LOOK_BACK), len(regions))
            below = (index for index in recent if _is_above(region.box, regions[index].box))
            regions.insert(next(below, len(regions)), region)
    return regions


def usual_leading(pages: list[list[Span]]) -> float:
    """Return the usual distance in ems from a line to the one that goes on with its sentence."""
    steps = [
        (below.baseline - above.baseline) / above.size
        for spans in pages
        for above, below in pairwise(spans)
        if above.is_prose and above.overlaps(below) and below.text[0].islower()
    ]
    return median_low([step for step in steps if 0.8 < step < 3] or [1.2])


def is_same_size(first: Span, second: Span) -> bool:
    """Say whether two spans could be set in one paragraph."""
    return abs(first.size - second.size) < 0.1 * first.size


def _is_above(first: Box, second: Box) -> bool:
    return first.bottom < second.top and first.left < second.right and second.left < first.right


def _columns(spans: list[Span]) -> Iterator[list[Span]]:
    """Cut the stream where it goes back up the page, after a column of prose or to a figure."""
    start = 0
    for index, (last, span) in enumerate(pairwise(spans), 1):
        if last.baseline - span.baseline > _COLUMN_JUMP * min(last.size, span.size):
            recent = spans[max(start, index - 30) : index]
            n_worded = sum(sum(map(str.isalpha, other.text)) > 15 for other in recent)
            is_prose = n_worded > len(recent) / 2
            if is_prose or not 0.8 < span.size / median_low(other.size for other in recent) < 1.25:
                yield spans[start:index]
                start = index
    yield spans[start:]


def _lines(spans: list[Span]) -> list[Span]:
    """Close the wide gaps of a justified line, and those after a label."""
    lines: list[Span] = []
    for span in spans:
        last = lines[-1] if lines else None
        if last and last.label is span.label is None and last.is_level_with(span):
            gap = (span.left - last.right) / span.size
            is_near = gap < 2.5 and span.text[0] not in (TICKED, UNTICKED)
            if gap > -1 and (is_near or (last.text.endswith(":") and not span.text.endswith(":"))):
                last.extend(span, " ")
                continue
        lines.append(replace(span))
    return lines


def _stacks(lines: list[Span], leading: float) -> Iterator[list[Span]]:
    """Group lines of one size that follow each other down the page with no extra space."""
    stack: list[Span] = []
    for line in lines:
        if stack and not _is_next_line(stack, line, leading):
            yield stack
            stack = []
        stack.append(line)
    if stack:
        yield stack


def _is_next_line(stack: list[Span], line: Span, leading: float) -> bool:
    last = stack[-1]
    if not (last.label is line.label is None and last.overlaps(line) and is_same_size(last, line)):
        return False
    step = (line.baseline - last.baseline) / last.size
    if _is_mid_sentence(last, line):
        return 0 < step < max(2.6, 1.2 * leading)
    if len(stack) > 1:
        return 0 < step < 1.15 * (last.baseline - stack[-2].baseline) / last.size
    return 0 < step < max(1.45, 1.15 * leading)


def _is_mid_sentence(last: Span, line: Span) -> bool:
    if ITEM.match(line.text) or SENTENCE_END.search(last.text):
        return False
    return line.text[0].islower() or last.text.endswith(("-", "\u2013", ","))


def _split(stack: list[Span], measure: float) -> Iterator[list[Span]]:
    """Cut a stack into paragraphs: at list items, indents, headings and lines that end early.

    :param measure: The usual width of a line in its column.
    """
    left, right = min(line.left for line in stack), max(line.right for line in stack)
    has_wraps = any(_is_mid_sentence(*pair) for pair in pairwise(stack))
    is_wide = right - left > min(20 * stack[0].size, 0.75 * measure) or stack[0].size > 14
    paragraph = stack[:1]
    for last, line in pairwise(stack):
        first_word = len(line.text.partition(" ")[0]) + 2
        needed = (line.right - line.left) * first_word / len(line.text) + line.size
        is_centred = abs(last.left - left - (right - last.right)) < 2 < last.left - left
        room = right - last.right + (last.left - left) * is_centred
        is_full = room < needed and (has_wraps or is_wide or last.is_bold)
        if has_wraps and last.is_prose and last.text[-1].isalpha():
            is_full |= room < (right - left) / 4  # a ragged edge
        if not _wraps(paragraph, line, is_full=is_full):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _wraps(paragraph: list[Span], line: Span, *, is_full: bool) -> bool:
    first, last = paragraph[0], paragraph[-1]
    has_ended = SENTENCE_END.search(last.text) or last.text.endswith((";", "; and", "; or"))
    if BULLET.match(line.text) or line.text[0] in (TICKED, UNTICKED):
        return False
    if ITEM.match(line.text):  # or else a number that ends a sentence
        is_sibling = ITEM.match(first.text) and line.left < first.left + line.size / 2
        return is_full and not (has_ended or is_sibling or line.is_bold != last.is_bold)
    if _is_mid_sentence(last, line):
        return is_full or last.is_prose or last.text.endswith("-")
    is_indented = line.left > last.left + line.size / 2 and not ITEM.match(last.text)
    is_new_style = line.is_bold != last.is_bold and (has_ended or first.is_bold)
    is_new_label = has_label(line.text) and (has_ended or has_label(last.text))
    return is_full and not ((has_ended and is_indented) or is_new_style or is_new_label)
