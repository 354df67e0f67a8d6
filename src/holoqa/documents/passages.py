"""Cut a text into the passages that are searched and read."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from holoqa.text.sentences import PARAGRAPH_BREAK, Span, iter_sentences

MAX_CHARACTERS = 1500  # about one of the reader's windows
_PART_CHARACTERS = 1000  # what a longer paragraph is divided into
_MIN_CHARACTERS = 200  # a shorter paragraph says too little alone, and joins the next
_HEADING_CHARACTERS = 100
_FULL_STOP = re.compile(r"""[.!?]["')\]*_\u2019\u201d]*\Z""")
_UP_TO_LAST = [re.compile(rf"(?s).*\S(?={gap})") for gap in (r"[\r\n]", r"\s")]
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a file's text, of one of its pages, or of one of its records.

    :param start: Where ``text`` begins in that.
    :param record: The id of a record in a corpus.
    :param title: Words that the passage is found by, besides its own.
    """

    path: str
    text: str
    start: int
    page: int | None
    record: str | None
    title: str

    @property
    def source(self) -> str:
        """The path, with ``#id`` after it for a record."""
        return self.path if self.record is None else f"{self.path}#{self.record}"


def passage_spans(text: str) -> Iterator[Span]:
    """Yield passages of at most ``MAX_CHARACTERS``, in order. Only whitespace lies outside them."""
    for start, end in _sections(text):
        if end - start <= MAX_CHARACTERS:
            yield start, end
        else:
            yield from ((start + low, start + high) for low, high in _parts(text[start:end]))


def _paragraphs(text: str) -> Iterator[Span]:
    start = 0
    while visible := _VISIBLE.search(text, start):
        start = visible.start()
        gap = PARAGRAPH_BREAK.search(text, start)
        end = gap.start() if gap else len(text)
        yield start, start + len(text[start:end].rstrip())
        start = end


def _sections(text: str) -> Iterator[Span]:
    """Yield paragraphs, each with the headings and short paragraphs that lead up to it."""
    paragraphs = _paragraphs(text)
    if not (previous := next(paragraphs, None)):
        return
    start = previous[0]
    for paragraph in paragraphs:
        is_complete = previous[1] - start >= _MIN_CHARACTERS or _introduces(text, *paragraph)
        if is_complete and not _introduces(text, *previous):
            yield start, previous[1]
            start = paragraph[0]
        previous = paragraph
    yield start, previous[1]


def _introduces(text: str, start: int, end: int) -> bool:
    """Say whether a span reads as a heading, or as the opening of a list."""
    is_short = end - start <= _HEADING_CHARACTERS
    return text[end - 1] == ":" or (is_short and not _FULL_STOP.search(text, start, end))


def _parts(section: str) -> Iterator[Span]:
    """Divide a long section into parts of similar length, between sentences."""
    wanted = len(section) / math.ceil(len(section) / _PART_CHARACTERS)
    units = _with_headings(section, _bounded_sentences(section))
    start, end = next(units)
    for low, high in units:
        is_full = (low + high) / 2 - start > wanted and len(section) - low >= _MIN_CHARACTERS
        if high - start > MAX_CHARACTERS or (is_full and end - start >= _MIN_CHARACTERS):
            yield start, end
            start = low
        end = high
    yield start, end


def _with_headings(text: str, sentences: Iterator[Span]) -> Iterator[Span]:
    start, end = previous = next(sentences)
    for low, high in sentences:
        # A long run of short lines is a list or a table, not a heading.
        is_heading = end - start < _MIN_CHARACTERS and _introduces(text, *previous)
        if not is_heading or high - start > MAX_CHARACTERS:
            yield start, end
            start = low
        previous, end = (low, high), high
    yield start, end


def _bounded_sentences(text: str) -> Iterator[Span]:
    """Yield sentences, breaking one that is too long at a line's end, a space, or anywhere."""
    for start, end in iter_sentences(text):
        while end - start > MAX_CHARACTERS:
            limit = start + _PART_CHARACTERS
            heads = (pattern.match(text, start, limit) for pattern in _UP_TO_LAST)
            cut = next((head.end() for head in heads if head), limit)
            yield start, start + len(text[start:cut].rstrip())
            start = next(_VISIBLE.finditer(text, cut)).start()
        yield start, end
