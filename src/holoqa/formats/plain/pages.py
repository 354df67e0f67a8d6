"""The pages that form feeds divide plain text into, and their running headers and footers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from holoqa.text.sentences import Span

_PAGE_NUMBER = re.compile(r"(?i)(?:\bpage |\A(?=(?:- ?)?\d+(?: ?-)?\Z)\D*)(\d{1,5})\b")
_FIRST_LINE = re.compile(r"\s*+([^\r\n]{1,200}+)(?:\r\n?+|\n)[ \t]*+[\r\n]")
_LAST_LINE_REVERSED = re.compile(r"\s*+([^\r\n]{1,200}+)(?:\n\r?+|\r)[ \t]*+[\r\n]")


def page_spans(text: str) -> Iterator[Span]:
    """Yield each page's start and end, inside any running header and footer."""
    pages = text.split("\f")
    tops = [_FIRST_LINE.match(page) for page in pages]
    feet = [_LAST_LINE_REVERSED.match(page[::-1]) for page in pages]
    headers = _running([top[1] if top else "" for top in tops])
    footers = _running([foot[1][::-1] if foot else "" for foot in feet])
    start = 0
    for index, (page, top, foot) in enumerate(zip(pages, tops, feet, strict=True)):
        n_before = top.end(1) if top and index in headers else 0
        n_after = foot.end(1) if foot and index in footers else 0
        yield start + n_before, start + len(page) - n_after
        start += len(page) + 1


def _running(lines: list[str]) -> set[int]:
    """Return the pages on which a line only repeats, or gives the page's number.

    :param lines: The first or the last line of each page, if it is set apart.
    """
    pages_by_line = defaultdict[tuple[str, int | None], list[int]](list)
    for page, line in enumerate(lines):
        line = " ".join(line.split())
        if number := _PAGE_NUMBER.search(line):
            rest = line[: number.start(1)] + line[number.end(1) :]
            pages_by_line[rest, int(number[1]) - page].append(page)
        elif line:
            pages_by_line[line, None].append(page)
    enough = max(2, sum(map(bool, lines)) / 3)  # odd and even pages may differ
    return {
        page
        for (_, offset), pages in pages_by_line.items()
        if len(pages) >= enough
        for page in (pages[1:] if offset is None else pages)
    }
