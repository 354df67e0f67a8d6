"""Cover a context with windows, and choose answer spans from a network's output for each."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from holoqa.arrays import Floats
from holoqa.reading.calibration import Calibration


@dataclass(frozen=True, slots=True)
class Reading:
    """What a network makes of one window, in log-probabilities.

    :param window: Its tokens' place in the context.
    :param start: That each token begins the answer, ``(n_tokens,)``.
    :param end: That each token ends it, ``(n_tokens,)``.
    :param answerable: That the window holds an answer at all.
    :param segments: The runs of its tokens within which an answer must lie, if not all of them.
    """

    window: slice
    start: Floats
    end: Floats
    answerable: float
    segments: Sequence[tuple[int, int]] | None = None


@dataclass(frozen=True, slots=True)
class Span:
    """Tokens ``first`` to ``last`` of a context, inclusive, with the evidence behind its score."""

    first: int
    last: int
    window: slice
    score: float
    log_answerable: float
    log_span: float

    @property
    def tokens(self) -> tuple[int, int]:
        """Its first token, and the one after its last."""
        return self.first, self.last + 1


def ranked_spans(
    readings: Iterable[Reading], calibration: Calibration, max_tokens: int
) -> Iterator[Span]:
    """Yield the spans of a context's windows, best first; ties go to the earliest."""
    in_windows = (spans_in(reading, calibration, max_tokens) for reading in readings)
    return heapq.merge(*in_windows, key=lambda span: -span.score)


def spans_in(reading: Reading, calibration: Calibration, max_tokens: int) -> Iterator[Span]:
    """Take the window's best span, then go on in the stretches to either side of it."""
    candidates: list[tuple[float, int, int, int, int]] = []

    def consider(low: int, high: int) -> None:
        if low < high:
            first, last, log_span = _best(
                reading.start[low:high], reading.end[low:high], max_tokens
            )
            heapq.heappush(candidates, (-log_span, low + first, low + last, low, high))

    for segment in [(0, len(reading.start))] if reading.segments is None else reading.segments:
        consider(*segment)
    while candidates:
        cost, first, last, low, high = heapq.heappop(candidates)
        score = calibration.score(reading.answerable, -cost)
        offset = reading.window.start
        yield Span(offset + first, offset + last, reading.window, score, reading.answerable, -cost)
        consider(low, first)
        consider(last + 1, high)


def _best(start: Floats, end: Floats, max_tokens: int) -> tuple[int, int, float]:
    """Return the likeliest span's first and last token, and its log-probability."""
    first, last = int(start.argmax()), int(end.argmax())
    if 0 <= last - first < max_tokens:  # as is usual; otherwise every span must be scored
        return first, last, float(start[first] + end[last])
    n_tokens, width = len(start), min(max_tokens, len(start))
    padded = np.full(n_tokens + width, -np.inf, np.float32)
    padded[:n_tokens] = end
    ends = np.ndarray((n_tokens, width), np.float32, padded, strides=padded.strides * 2)
    scores = start[:, None] + ends  # scores[i, j] is the span from token i to token i + j
    first, extra = divmod(int(scores.argmax()), width)
    return first, first + extra, float(scores[first, extra])


def windows(n_tokens: int, size: int) -> list[slice]:
    """Cover ``n_tokens`` with the fewest equal windows of at most ``size`` tokens.

    Neighbours share a quarter of ``size``, so a span up to that long lies whole in some window.
    """
    if n_tokens <= size:
        return [slice(0, n_tokens)] if n_tokens else []
    overlap = size // 4
    n_windows = -(-(n_tokens - overlap) // (size - overlap))
    firsts = [index * (n_tokens - overlap) // n_windows for index in range(n_windows + 1)]
    return [slice(firsts[index], firsts[index + 1] + overlap) for index in range(n_windows)]
