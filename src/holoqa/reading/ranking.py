"""Rank the answers in some passages, reading no more of them than could change the order."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from holoqa.reading.annotated import Annotated
from holoqa.reading.candidates import Candidate
from holoqa.reading.model import Model
from holoqa.reading.spans import Reading, Span, ranked_spans, spans_in
from holoqa.reading.verifier import Verifier, combine

N_VERIFIED = 2
"""The most excerpts that are verified for the best answer. Each further answer allows one more."""
N_BEFORE_REFUSING = 3
"""How many more are tried if none of those has an answer, since distractors often skim best."""


class Scored(NamedTuple):
    """A span with what it is worth, and the skimmer's reading if it awaits the verifier."""

    score: float
    span: Span
    candidate: Candidate
    reading: Reading | None = None


def scored_spans(
    model: Model,
    question: Annotated,
    candidates: Sequence[Candidate],
    max_answer_tokens: int | None = None,
) -> Iterator[Scored]:
    """Yield spans best first, however unlikely. Those of neighbouring windows may overlap."""
    calibration = model.config.calibration
    max_tokens = max_answer_tokens or model.config.max_answer_tokens

    def spans(candidate: Candidate) -> Iterator[Scored]:
        readings = model.skim(question, candidate.context, candidate.segments)
        for span in ranked_spans(readings, calibration, max_tokens):
            yield Scored(candidate.skimmed(span.score), span, candidate)

    def windows(candidate: Candidate) -> Iterator[Scored]:
        scored = [
            Scored(candidate.skimmed(span.score), span, candidate, reading)
            for reading in model.skim(question, candidate.context, candidate.segments)
            if (span := next(spans_in(reading, calibration, max_tokens), None))
        ]
        yield from sorted(scored, key=lambda window: -window.score)

    certain, read = calibration.score(0, 0), windows if model.verifier else spans
    ranked = _merge((one.skimmed(certain), read(one)) for one in candidates)
    return _verify(model.verifier, question, ranked, max_tokens) if model.verifier else ranked


def _merge(streams: Iterable[tuple[float, Iterator[Scored]]]) -> Iterator[Scored]:
    """Merge falling streams, each with its ceiling, and begin one only once it could be next."""
    heap: list[tuple[float, int, Scored | None, Iterator[Scored]]]
    heap = sorted(
        (-ceiling, place, None, stream) for place, (ceiling, stream) in enumerate(streams)
    )
    while heap:
        _, place, scored, stream = heapq.heappop(heap)
        if scored:
            yield scored
        if following := next(stream, None):
            heapq.heappush(heap, (-following.score, place, following, stream))


def _verify(
    verifier: Verifier, question: Annotated, windows: Iterator[Scored], max_tokens: int
) -> Iterator[Scored]:
    """Yield the spans of the best windows' excerpts, as both stages score them."""
    heap: list[tuple[float, int, Span, Candidate, Iterator[Span]]] = []
    order = count()

    def push(candidate: Candidate, spans: Iterator[Span]) -> None:
        if span := next(spans, None):
            heapq.heappush(
                heap, (-candidate.verified(span.score), next(order), span, candidate, spans)
            )

    def may_verify() -> bool:
        if not heap:
            return True
        would_refuse = heap[0][2].score < verifier.config.calibration.min_score and ceiling == 1
        return n_allowed + N_BEFORE_REFUSING * would_refuse > 0

    window, n_allowed, ceiling = None, N_VERIFIED, 1.0
    while True:
        while may_verify() and (window := window or next(windows, None)):
            if heap and -heap[0][0] >= window.score:
                break  # verifying seldom raises a score
            assert window.reading
            verified = verifier.verify(question, window.candidate, window.reading, window.span)
            reading = combine(window.reading, verified, verifier.config)
            push(window.candidate, spans_in(reading, verifier.config.calibration, max_tokens))
            window, n_allowed = None, n_allowed - 1
        if not heap:
            return
        cost, _, span, candidate, spans = heapq.heappop(heap)
        ceiling = min(ceiling, -cost)  # a late excerpt cannot overtake what has been yielded
        yield Scored(ceiling, span, candidate)
        push(candidate, spans)
        n_allowed = max(n_allowed, 0) + 1
