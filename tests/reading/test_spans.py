from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from holoqa.reading.calibration import Calibration
from holoqa.reading.spans import Reading, ranked_spans, windows


@given(st.integers(1, 3000), st.integers(4, 400))
def test_windows_are_bounded_and_overlap_from_end_to_end(n_tokens, size):
    parts = windows(n_tokens, size)
    assert (parts[0].start, parts[-1].stop) == (0, n_tokens)
    assert all(0 < part.stop - part.start <= size for part in parts)
    assert all(left.stop - right.start == size // 4 for left, right in pairwise(parts))
    assert sum(part.stop - part.start for part in parts) <= 1.5 * n_tokens


@given(st.integers(1, 25), st.integers(1, 8), st.integers(0, 1000))
def test_spans_equal_a_greedy_search_of_every_pair(n_tokens, max_tokens, seed):
    start, end = -np.random.default_rng(seed).integers(0, 6, (2, n_tokens)).astype("f")  # with ties
    pairs = [(i, j) for i in range(n_tokens) for j in range(i, min(i + max_tokens, n_tokens))]
    expected = []
    for i, j in sorted(pairs, key=lambda pair: -(start[pair[0]] + end[pair[1]])):
        if all(j < first or last < i for first, last in expected):
            expected.append((i, j))
    spans = ranked_spans([Reading(slice(0, n_tokens), start, end, 0)], Calibration(), max_tokens)
    assert [(span.first, span.last) for span in spans] == expected


@given(st.integers(1, 60), st.integers(0, 1000))
def test_spans_of_many_windows_fall_in_score_and_cover_each_window_once(n_tokens, seed):
    generator = np.random.default_rng(seed)
    readings = [
        Reading(part, *-generator.random((2, part.stop - part.start), "f"), -generator.random())
        for part in windows(n_tokens, 12)
    ]
    spans = list(ranked_spans(readings, Calibration(), 4))
    assert [span.score for span in spans] == sorted((span.score for span in spans), reverse=True)
    tokens = [token for span in spans for token in range(span.first, span.last + 1)]
    assert sorted(tokens) == sorted(i for one in readings for i in range(n_tokens)[one.window])
