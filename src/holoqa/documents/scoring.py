"""Combine what the search and the reader each make of an answer."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from holoqa.documents.search import Hit
from holoqa.reading.annotated import Annotated
from holoqa.reading.calibration import sigmoid
from holoqa.reading.candidates import Candidate
from holoqa.reading.layout import Layout

WEIGHTS = Path(__file__).with_name("scoring.json")
_EDGE = 0.001  # a reader that is surer than this is no more often right


@dataclass(frozen=True, slots=True)
class Scoring:
    """A logistic model of the chance that an answer from a collection is right.

    :param reader: The weight of the log-odds of the reader's own score.
    :param margin: The weight of :attr:`Hit.margin`.
    :param coverage: The weight of :attr:`Hit.coverage`.
    :param min_score: The least threshold. Among many passages, some span nearly always looks fit.
    """

    reader: float
    margin: float
    coverage: float
    bias: float
    min_score: float = 0

    def score(self, hit: Hit, reader_score: float) -> float:
        """Return a score between 0 and 1 that rises with ``reader_score``."""
        logit = self.reader * log_odds(reader_score) + self.bias
        logit += self.margin * hit.margin + self.coverage * hit.coverage
        return sigmoid(logit)


# As ``recipes/retrieval.py`` fitted them, for the skimmer's score and for that of both stages.
SKIMMED, VERIFIED = (Scoring(**weights) for weights in json.loads(WEIGHTS.read_text()).values())


class ScoredHit(Candidate):
    """A passage that the search found, whose answers' scores say how well it matched."""

    def __init__(self, hit: Hit, annotate: Callable[[str], Annotated]) -> None:
        super().__init__(Layout.of(hit.passage), annotate)
        self.hit = hit

    def skimmed(self, score: float) -> float:
        """Return what a span is worth here, given the skimmer's score."""
        return SKIMMED.score(self.hit, score)

    def verified(self, score: float) -> float:
        """Return what a span is worth here, given both stages' score."""
        return VERIFIED.score(self.hit, score)


def log_odds(probability: float) -> float:
    """Return the logit of ``probability``, levelling off near 0 and 1."""
    return math.log((probability + _EDGE) / (1 - probability + _EDGE))
