"""A passage that is being asked a question, and the way from its tokens to an answer."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from operator import itemgetter

from holoqa.reading.annotated import Annotated, Range
from holoqa.reading.answer import Answer
from holoqa.reading.layout import Layout
from holoqa.reading.spans import Span
from holoqa.text.literals import widen


class Candidate:
    """A passage that may hold the answer. It is annotated only if it comes to be read.

    A search that has its own opinion of the passage overrides the two methods that score.
    """

    def __init__(self, layout: Layout, annotate: Callable[[str], Annotated]) -> None:
        self.layout, self._annotate = layout, annotate
        self._given: set[int] = set()

    def skimmed(self, score: float) -> float:
        """Return what a span is worth here, given the skimmer's score; it rises with that."""
        return score

    def verified(self, score: float) -> float:
        """Return what a span is worth here, given both stages' score; it rises with that."""
        return score

    @cached_property
    def context(self) -> Annotated:
        """The layout's text, annotated."""
        return self._annotate(self.layout.text)

    @cached_property
    def segments(self) -> list[Range]:
        """The tokens of each stretch that may hold an answer."""
        return [self.context.covering(*span) for span in self.layout.spans]

    def take(self, span: Span, score: float) -> Answer | None:
        """Return the answer at ``span``, unless it overlaps one that was taken before."""
        first, last = span.first, span.last
        characters = self._characters(first, last)
        widened = widen(self.layout.text, *characters, self._segment_at(first))
        if widened != characters:
            first, stop = self.context.covering(*widened)
            last = stop - 1
        if not self._given.isdisjoint(tokens := range(first, last + 1)):
            return None
        self._given.update(tokens)
        starts, ends = self.context.tokens.starts, self.context.tokens.ends
        low, high = min(span.window.start, first), max(span.window.stop, last + 1)
        read = int(starts[low]) if low else None, int(ends[high - 1]) if high < len(ends) else None
        return self.layout.answer(self._characters(first, last), score, *read)

    def _segment_at(self, token: int) -> tuple[int, int]:
        return self.layout.spans[bisect_right(self.segments, token, key=itemgetter(0)) - 1]

    def _characters(self, first: int, last: int) -> tuple[int, int]:
        (low, high), tokens = self._segment_at(first), self.context.tokens
        return max(int(tokens.starts[first]), low), min(int(tokens.ends[last]), high)
