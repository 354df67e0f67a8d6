"""Leave out what only helps to find the way: running heads, page and line numbers, contents."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from holoqa.formats.conventions import CONTENTS_TITLE
from holoqa.formats.pdf.pages import Page
from holoqa.formats.pdf.spans import Span, split_lines

_MARGIN = 0.13  # of the page's height
_MAX_LINES = 4
_NUMBER = re.compile(r"(?<![\d.,])\d{1,6}(?![.,]?\d)")
_PAGE_NUMBER = re.compile(
    r"(?P<word>(?i:page |p\. ?))?[-\u2013\u2014]? ?(?:(?P<digits>\d{1,5})|[ivx]{1,5})"
    r"(?: ?(?:of|/) ?\d+)? ?[-\u2013\u2014]?"
)


def remove_running_text(pages: list[Page], body_size: float) -> dict[int, list[Span]]:
    """Take page numbers and repeated text out of the margins.

    A footer may be the only place that gives a version or a date, so each repeated text is
    returned once, under the number of its first page.
    """
    lines = [(page.number, *found) for page in pages for found in _in_margins(page)]
    sightings: dict[tuple[int, bool, str, int | None], Span] = {
        (number, is_top, *key): span
        for number, is_top, line in lines
        for span in line
        for key in _keys(span, number, body_size)
    }

    def repeated_part(span: Span, number: int, is_top: bool) -> str | None:
        for key in _keys(span, number, body_size):
            nearby = (sightings.get((number + step, is_top, *key)) for step in (-2, -1, 1, 2))
            if any(other and other.is_level_with(span) for other in nearby):
                return key[0]
        return None

    removed: set[int] = set()
    seen = {""}
    kept: dict[int, list[Span]] = defaultdict(list)
    for number, is_top, line in lines:
        parts = [
            "" if _is_page_number(span, line, number) else repeated_part(span, number, is_top)
            for span in line
        ]
        for span, part in zip(line, parts, strict=True):
            # A label is repeated too, but the value beside it is not.
            if part is None or (part and None in parts):
                continue
            if part in seen or span.size < 1.15 * body_size:  # or else it is the title
                removed.add(id(span))
                kept[number] += [span] * (part not in seen)
            seen.add(part)
    for page in pages:
        _remove(page, removed)
    return kept


def _is_page_number(span: Span, line: list[Span], page: int) -> bool:
    match = _PAGE_NUMBER.fullmatch(span.text)
    if not match or match["word"]:
        return bool(match)
    return len(line) == 1 and int(match["digits"] or 0) <= page


def _keys(span: Span, page: int, body_size: float) -> Iterator[tuple[str, int | None]]:
    """Yield forms of a text that stay the same from page to page, though its page number grows."""
    yield span.text, None
    if span.size < 1.3 * body_size and len(span.text) < 200:
        for number in _NUMBER.finditer(span.text):
            rest = span.text[: number.start()] + span.text[number.end() :]
            offset = int(number[0]) - page
            # "Room 2" and "Invoice 1042" also count up, one to a page.
            is_footer = offset <= 0 and (span.is_prose or "|" in rest)
            if is_footer or not rest or "page" in rest.lower():
                yield rest, offset


def _in_margins(page: Page) -> Iterator[tuple[bool, list[Span]]]:
    """Yield the lines that stand apart at the top or the bottom of a page."""
    _, top, _, bottom = page.graphics.page_box
    lines = split_lines(span for span in page.spans if span.label is None)
    for is_top, edge, inwards in ((True, top, lines), (False, bottom, lines[::-1])):
        heights = [line[0].baseline for line in inwards[: _MAX_LINES + 2]]
        steps = [abs(a - b) for a, b in pairwise(heights)]
        n_apart = 0
        for index, line in enumerate(inwards[:_MAX_LINES]):
            is_number = len(line) == 1 and index == 0 and _PAGE_NUMBER.fullmatch(line[0].text)
            if abs(heights[index] - edge) > _MARGIN * (bottom - top) * (1.5 if is_number else 1):
                break
            step, following = (*steps[index : index + 2], bottom - top, bottom - top)[:2]
            # A table's header is repeated too, but is no further from the next row than the rest.
            is_row = len(line) > 1 and len(inwards[min(index + 1, len(inwards) - 1)]) > 1
            if step > 1.8 * line[0].size and not (is_row and step < 1.5 * following):
                n_apart = index + 1
        yield from ((is_top, line) for line in inwards[:n_apart])


def remove_contents(pages: list[Page]) -> None:
    """Take out the lines of a table of contents, which would match every heading's question."""
    is_open = False
    for page in pages:
        title = next((span for span in page.spans if CONTENTS_TITLE.fullmatch(span.text)), None)
        if not (title or is_open):
            continue
        below = split_lines(span for span in page.spans if not title or span.top > title.baseline)
        ends = ((line, line[-1].text.rpartition(" ")[2]) for line in below)
        entries = [(line, int(end)) for line, end in ends if end.isdecimal() and len(end) < 6]
        numbers = [number for _, number in entries]
        is_open = (
            len(entries) >= max(4, 0.7 * len(below))
            and numbers[0] < numbers[-1] <= len(pages)
            and sum(a > b for a, b in pairwise(numbers)) <= 1  # front matter counts by itself
        )
        if is_open:
            _remove(page, {id(span) for line, _ in entries for span in line})


def _remove(page: Page, ids: set[int]) -> None:
    page.spans = [span for span in page.spans if id(span) not in ids]


def remove_line_numbers(page: Page) -> None:
    """Take out numbers that count the lines of running text, as in a contract or a manuscript."""
    lines = split_lines(page.spans)
    for ends in (lines, [line[::-1] for line in lines]):
        numbered = [line for line in ends if line[0].text.isdecimal() and len(line[0].text) < 6]
        numbered.sort(key=lambda line: line[0].left)
        for column in _columns(numbered):
            if _counts_lines(column):
                _remove(page, {id(line[0]) for line in column})


def _columns(lines: list[list[Span]]) -> Iterator[list[list[Span]]]:
    start = 0
    for index, line in enumerate([*lines, None]):
        if index > start and not (line and line[0].overlaps(lines[index - 1][0])):
            yield sorted(lines[start:index], key=lambda line: line[0].baseline)
            start = index


def _counts_lines(lines: list[list[Span]]) -> bool:
    steps = [int(b[0].text) - int(a[0].text) for a, b in pairwise(lines)]
    if len(steps) < 2 or steps[0] not in (1, 5, 10) or steps.count(steps[0]) < 0.9 * len(steps):
        return False
    # A list's or a table's numbers begin their items. These come in the middle of sentences.
    beside = [line[1] for line in lines if len(line) > 1]
    n_within = sum(span.is_prose and span.text[0].islower() for span in beside) + sum(
        a.is_prose
        and b.text[0].isupper()
        and bool(re.search(r"[.?!] ", b.text))
        and a.text[-1].isalnum()
        for a, b in pairwise(beside)
    )
    is_ruled_paper = len(lines) >= 20 and len(beside) < 0.8 * len(lines)
    return is_ruled_paper or n_within >= max(1, len(beside) / 5)
