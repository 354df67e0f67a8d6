"""Rank the answers in some passages, reading no more of them than could change the order."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from holoqa.reading.annotated import Annotated
from holoqa.reading.answer import Answer
from holoqa.reading.candidates import Candidate
from holoqa.reading.model import Model
from holoqa.reading.spans import Reading, Span, ranked_spans, spans_in
from holoqa.reading.verifier import Verifier

N_VERIFIED = 3
"""The most excerpts that are verified for the best answer. Each further answer allows one more."""
LEAD = 1.0
"""An excerpt is left unverified if the best answer scores this many times the skimmer's score."""


class _Scored(NamedTuple):
    score: float
    span: Span
    candidate: Candidate
    reading: Reading | None = None


def rank(
    model: Model, question: Annotated, candidates: Sequence[Candidate], max_tokens: int
) -> Iterator[Answer]:
    """Yield answers that do not overlap, best first, however unlikely."""
    calibration = model.config.calibration

    def spans(candidate: Candidate) -> Iterator[_Scored]:
        readings = model.skim(question, candidate.context, candidate.segments)
        for span in ranked_spans(readings, calibration, max_tokens):
            yield _Scored(candidate.skimmed(span.score), span, candidate)

    def windows(candidate: Candidate) -> Iterator[_Scored]:
        scored = [
            _Scored(candidate.skimmed(span.score), span, candidate, reading)
            for reading in model.skim(question, candidate.context, candidate.segments)
            if (span := next(spans_in(reading, calibration, max_tokens), None))
        ]
        yield from sorted(scored, key=lambda window: -window.score)

    certain, read = calibration.score(0, 0), windows if model.verifier else spans
    ranked = _merge((one.skimmed(certain), read(one)) for one in candidates)
    if model.verifier:
        ranked = _verify(model.verifier, question, ranked, max_tokens)
    for score, span, candidate, _ in ranked:
        if answer := candidate.take(span, score):
            yield answer


def _merge(streams: Iterable[tuple[float, Iterator[_Scored]]]) -> Iterator[_Scored]:
    """Merge falling streams, each with its ceiling, and begin one only once it could be next."""
    heap: list[tuple[float, int, _Scored | None, Iterator[_Scored]]]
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
    verifier: Verifier, question: Annotated, windows: Iterator[_Scored], max_tokens: int
) -> Iterator[_Scored]:
    """Yield the spans of the best windows' excerpts, as both stages score them."""
    heap: list[tuple[float, int, Span, Candidate, Iterator[Span]]] = []
    order = count()

    def push(candidate: Candidate, spans: Iterator[Span]) -> None:
        if span := next(spans, None):
            heapq.heappush(
                heap, (-candidate.verified(span.score), next(order), span, candidate, spans)
            )

    window, n_allowed, ceiling = None, N_VERIFIED, 1.0
    while True:
        while (n_allowed > 0 or not heap) and (window := window or next(windows, None)):
            if heap and -heap[0][0] >= LEAD * window.score:
                break
            assert window.reading
            reading = verifier.read(question, window.candidate, window.reading)
            push(window.candidate, spans_in(reading, verifier.config.calibration, max_tokens))
            window, n_allowed = None, n_allowed - 1
        if not heap:
            return
        cost, _, span, candidate, spans = heapq.heappop(heap)
        ceiling = min(ceiling, -cost)  # a late excerpt cannot overtake what has been yielded
        yield _Scored(ceiling, span, candidate)
        push(candidate, spans)
        n_allowed += 1
