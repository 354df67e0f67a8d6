"""Write a passage out for the reader, with the headings and column names that belong to it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from holoqa.formats.plain import parse
from holoqa.reading.answer import Answer
from holoqa.text.blocks import Anchor, Kind, Part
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
        text, spans = "", []
        for piece in _pieces(passage):
            if isinstance(piece, Segment):
                spans.append((len(text), len(text) + piece.end - piece.start))
                piece = passage.text[piece.start : piece.end]
            text += piece
        return cls(passage, text, tuple(spans))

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
            passage=passage.text[low : None if high is None else self._in_passage(high)],
            passage_start=place.start - (start - low),
        )

    def _in_passage(self, position: int) -> int:
        """Return the place in the passage of a place in ``text``, or the nearest before it."""
        index = max(bisect_right(self.spans, position, key=lambda span: span[0]) - 1, 0)
        (start, end), segment = self.spans[index], self.passage.segments[index]
        return segment.start + max(min(position, end) - start, 0)


def lay_out_context(context: str) -> list[Layout]:
    """Lay out a context's passages. Prose with no other structure is one, of any length."""
    blocks = list(parse(context))
    if any(block.kind is not Kind.PARAGRAPH for block in blocks):
        return [*map(Layout.of, split_passages(Part(blocks, source=context, verbatim=True)))]
    segment, anchor = (
        Segment(Kind.PARAGRAPH, "", 0, len(context)),
        Anchor(0, 0, len(context), line=1),
    )
    passage = Passage("", context, (segment,), (anchor,), None, "", (), "")
    return [Layout(passage, context, ((0, len(context)),))]


def _pieces(passage: Passage) -> Iterator[str | Segment]:
    n_headings = sum(segment.kind is Kind.HEADING for segment in passage.segments)
    for added in (*passage.section[: len(passage.section) - n_headings], passage.caption):
        if added:
            yield f"{added}. "
    for segment in passage.segments:
        if segment.label:
            yield f"{segment.label}: "
        yield segment
        yield " " if passage.text[segment.end - 1] in ".!?:" else ". "
