"""Find running headers and footers, page numbers and line numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from holoqa.formats.pdf.pages import Page
from holoqa.formats.pdf.spans import Span, split_lines

_MARGIN = 0.13  # of the page's height
_MAX_LINES = 4
_NUMBER = re.compile(r"(?<![\d.,])\d{1,6}(?![.,]?\d)")
_PAGE_NUMBER = re.compile(
    r"(?i)(?:page |p\. ?)?[-\u2013\u2014]? ?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)? ?[-\u2013\u2014]?"
)

type _Key = tuple[bool, str, int]


def remove_running_text(pages: list[Page], body_size: float) -> dict[int, list[Span]]:
    """Take page numbers and repeated text out of the margins.

    A footer may be the only place that gives a version or a date, so each repeated text is
    returned once, under the number of its first page.
    """
    sightings: dict[_Key, dict[int, Span]] = defaultdict(dict)
    removed: set[int] = set()
    for page in pages:
        for is_top, span in _in_margins(page):
            if _PAGE_NUMBER.fullmatch(span.text) and span.size < 1.3 * body_size:
                removed.add(id(span))
            for text, offset in _keys(span, page.number, body_size):
                sightings[is_top, text, offset][page.number] = span
    kept: dict[int, list[Span]] = defaultdict(list)
    seen: set[str] = set()
    for (_, text, _), found in sightings.items():
        for number, span in found.items():
            nearby = filter(None, (found.get(number + step) for step in (-2, -1, 1, 2)))
            if id(span) in removed or not any(map(span.is_level_with, nearby)):
                continue
            is_title = text not in seen and span.size > 1.15 * body_size
            if not is_title:
                removed.add(id(span))
            if not is_title and text and text not in seen:
                kept[number].append(span)
            seen.add(text)
    for page in pages:
        page.spans = [span for span in page.spans if id(span) not in removed]
    return kept


def _keys(span: Span, page: int, body_size: float) -> Iterator[tuple[str, int]]:
    """Yield forms of a text that stay the same from page to page, though its page number grows."""
    yield span.text, 0
    if span.size < 1.3 * body_size and len(span.text) < 200:
        for number in _NUMBER.finditer(span.text):
            rest = span.text[: number.start()] + span.text[number.end() :]
            offset = int(number[0]) - page
            # Invoices also count up, one to a page, but from far away.
            if -30 < offset <= 0 or not rest or "page" in rest.lower():
                yield rest, offset


def _in_margins(page: Page) -> Iterator[tuple[bool, Span]]:
    """Yield the spans that stand apart at the top or the bottom of a page."""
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
        yield from ((is_top, span) for line in inwards[:n_apart] for span in line)


def remove_line_numbers(page: Page) -> None:
    """Take out numbers that count the lines of running text, as in a contract or a manuscript."""
    lines = split_lines(page.spans)
    for ends in (lines, [line[::-1] for line in lines]):
        numbered = [line for line in ends if line[0].text.isdecimal() and len(line[0].text) < 6]
        numbered.sort(key=lambda line: line[0].left)
        for column in _columns(numbered):
            if _counts_lines(column):
                removed = {id(line[0]) for line in column}
                page.spans = [span for span in page.spans if id(span) not in removed]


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
