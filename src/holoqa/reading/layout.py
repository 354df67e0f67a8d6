"""Write a passage out for the reader, with the headings and column names that belong to it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

from holoqa.formats.document import Document
from holoqa.reading.answer import Answer
from holoqa.text.blocks import Anchor, Kind
from holoqa.text.passages import Passage, Segment, split_passages
from holoqa.text.sentences import Span


@dataclass(frozen=True, slots=True)
class Layout:
    """The text that is read for a passage.

    :param spans: Where each of the passage's segments is in ``text``. The rest holds no answer.
    """

    passage: Passage
    text: str
    spans: tuple[Span, ...]

    @classmethod
    def of(cls, passage: Passage) -> Self:
        """Lay ``passage`` out."""
        text, spans = "", []
        for piece in _pieces(passage):
            if isinstance(piece, Segment):
                spans.append((len(text), len(text) + piece.end - piece.start))
                piece = passage.text[piece.start : piece.end]
            text += piece
        return cls(passage, text, tuple(spans))

    @property
    def body_start(self) -> int:
        """Where in ``text`` the first block or cell below the headings begins."""
        pairs = zip(self.passage.segments, self.spans, strict=True)
        return next((start for segment, (start, _) in pairs if segment.kind is not Kind.HEADING), 0)

    def find(self, start: int, end: int) -> Span | None:
        """Return where a span of a given text is in ``text``, cut to its first segment."""
        offset = self.passage.start
        for segment, (low, high) in zip(self.passage.segments, self.spans, strict=True):
            if start - offset < segment.end and segment.start < end - offset:
                shift = low - segment.start - offset
                return max(start + shift, low), min(end + shift, high)
        return None

    def answer(self, span: Span, score: float, low: int | None, high: int | None) -> Answer:
        """Return the answer at ``span`` of ``text``, of which ``text[low:high]`` was read."""
        passage = self.passage
        start, end = map(self._in_passage, span)
        place = passage.locate(start, end)
        # What lies on an earlier page is left out, since offsets count from the answer's own.
        low = max(0 if low is None else self._in_passage(low), start - place.start)
        return Answer(
            answer=passage.text[start:end],
            score=score,
            start=place.start,
            end=place.end,
            source=passage.source or None,
            page=place.page,
            section=passage.section,
            line=place.line,
            metadata=dict(passage.metadata),
            passage=passage.text[low : None if high is None else self._in_passage(high)],
            passage_start=place.start - (start - low),
        )

    def _in_passage(self, position: int) -> int:
        """Return the place in the passage of a place in ``text``, or the nearest before it."""
        index = max(bisect_right(self.spans, position, key=lambda span: span[0]) - 1, 0)
        (start, end), segment = self.spans[index], self.passage.segments[index]
        return segment.start + max(min(position, end) - start, 0)


def lay_out(document: Document) -> list[Layout]:
    """Lay out a document's passages. Prose with no other structure is one, of any length."""
    part, text = document.part(), document.text
    blocks = list(part.blocks)
    if any(block.kind is not Kind.PARAGRAPH for block in blocks):
        return [*map(Layout.of, split_passages(replace(part, blocks=blocks)))]
    segment = Segment(Kind.PARAGRAPH, "", 0, len(text))
    anchor = Anchor(0, 0, len(text), line=1 if part.record is None else None)
    about = part.record, part.title, (), "", part.metadata
    return [Layout.of(Passage("", text, (segment,), (anchor,), *about))]


def _pieces(passage: Passage) -> Iterator[str | Segment]:
    """Yield segments and the text around them, punctuated like the prose that the reader knows."""
    n_headings = sum(segment.kind is Kind.HEADING for segment in passage.segments)
    title = "" if passage.title in passage.section else passage.title
    for added in (title, *passage.section[: -n_headings or None], passage.caption):
        if added and not passage.text.startswith(added):
            yield added + _full_stop(added[-1])
    for segment, following in zip_longest(passage.segments, passage.segments[1:]):
        if segment.kind is Kind.ROW and segment.label:
            yield f"{segment.label} "
        yield segment
        if segment.kind is Kind.ROW and following:
            yield ", "
        elif segment.kind is Kind.FIELD and following and following.label and not segment.label:
            yield ": "
        elif following or segment.kind is not Kind.PARAGRAPH:
            yield _full_stop(passage.text[segment.end - 1])


def _full_stop(last: str) -> str:
    return " " if last in ".!?:,;" else ". "
