"""The verifier: a small pretrained encoder that reads the excerpt which the skimmer chooses."""

import math
from typing import NamedTuple

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.reading.annotated import Annotated, Range
from holoqa.reading.calibration import log_odds, sigmoid
from holoqa.reading.candidates import Candidate
from holoqa.reading.config import VerifierConfig
from holoqa.reading.encoding import KINDS, TAG_SLOTS, Encoding, belief_label, encode
from holoqa.reading.excerpts import choose_excerpt
from holoqa.reading.spans import Reading, Span
from holoqa.runtime import Graph
from holoqa.text.tokens import Labels, slot_columns
from holoqa.text.wordpieces import WordPieces

_STOPS, _STOP_PENALTY = frozenset(".,;:"), 10


class Verification(NamedTuple):
    """The verifier's own output.

    :param excerpt: The tokens of the context that it read, ``(n_tokens,)``.
    :param pointers: The log-probability that each begins and ends the answer, ``(2, n_tokens)``.
    :param answerable: In log-odds.
    """

    excerpt: Ints
    pointers: Floats
    answerable: float
    relevance: float


class Verifier:
    """Reads a window again, after the skimmer.

    :param labels: The annotator's.
    """

    def __init__(self, content: bytes, config: VerifierConfig, labels: Labels) -> None:
        self.config, self.graph = config, Graph(content)
        self.vocabulary = WordPieces(self.graph.metadata["vocabulary"].split("\n"))
        self._columns = slot_columns(labels, TAG_SLOTS)

    def excerpt(
        self, question: Annotated, candidate: Candidate, skimmed: Reading, believed: Range
    ) -> Ints:
        """Return the positions of the tokens to be read, for a window and its likeliest answer."""
        context = candidate.context
        n_heading_tokens = context.covering(0, candidate.layout.body_start)[1]
        return choose_excerpt(
            question.tokens, context.text, context.tokens, n_heading_tokens, skimmed, believed
        )

    def encode(
        self, question: Annotated, candidate: Candidate, excerpt: Ints, believed: Span
    ) -> Encoding:
        """Return the network's input for an excerpt, and the skimmer's best span."""
        context, layout = candidate.context, candidate.layout
        tags = np.zeros((len(excerpt), len(TAG_SLOTS) + 2), np.int64)
        tags[:, :-2] = context.tokens.tags[excerpt][:, self._columns]
        places = excerpt.searchsorted(candidate.segments).tolist()
        for segment, (low, high) in zip(layout.passage.segments, places, strict=True):
            tags[low:high, -2] = KINDS[segment.kind]
        tags[slice(*excerpt.searchsorted(believed.tokens)), -1] = belief_label(believed)
        words = list(map(context.tokens.lowered.__getitem__, excerpt.tolist()))
        question_tags = question.tokens.tags[:, self._columns]
        return encode(self.vocabulary, question.tokens.lowered, question_tags, words, tags)

    def verify(
        self, question: Annotated, candidate: Candidate, skimmed: Reading, believed: Span
    ) -> Verification:
        """Run the network on a window's excerpt."""
        excerpt = self.excerpt(question, candidate, skimmed, believed.tokens)
        encoding = self.encode(question, candidate, excerpt, believed)
        pointers, answerable, relevance = self.graph(vars(encoding))
        # People often mark the full stop after an answer, and the network learns to.
        words = candidate.context.tokens.words
        pointers[1, [words[token] in _STOPS for token in excerpt.tolist()]] -= _STOP_PENALTY
        return Verification(excerpt, pointers, answerable.item(), relevance.item())


def combine(skimmed: Reading, verified: Verification, config: VerifierConfig) -> Reading:
    """Weigh the two stages' opinions. Only the excerpt's part of the window can hold the answer."""
    places = verified.excerpt - skimmed.window.start
    is_inside = (places >= 0) & (places < len(skimmed.start))  # the headings may not be
    places = places[is_inside]
    votes = np.array([skimmed.start[places], skimmed.end[places]])
    scores = verified.pointers[:, is_inside] + config.skimmer_vote * votes
    pointers = np.full((2, len(skimmed.start)), -np.inf, np.float32)
    pointers[:, places] = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    gaps = np.flatnonzero(np.diff(places) > 1)
    runs = zip(places[[0, *gaps + 1]].tolist(), (places[[*gaps, -1]] + 1).tolist(), strict=True)
    segments = [
        (max(low, first), min(high, stop))
        for first, stop in runs
        for low, high in skimmed.segments or [(first, stop)]
    ]
    odds = verified.answerable + config.relevance_weight * verified.relevance
    odds += config.skimmer_weight * log_odds(skimmed.answerable)
    return Reading(skimmed.window, pointers[0], pointers[1], math.log(sigmoid(odds)), segments)
