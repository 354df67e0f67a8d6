"""Combine what the search and the reader each make of an answer."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from holoqa.documents.search import Hit
from holoqa.reading.calibration import sigmoid

WEIGHTS = Path(__file__).with_name("scoring.json")
_EDGE = 0.001  # a reader that is surer than this is no more often right


@dataclass(frozen=True, slots=True)
class Scoring:
    """A logistic model of the chance that an answer from a collection is right.

    :param reader: The weight of the log-odds of the reader's own score.
    :param margin: The weight of :attr:`Hit.margin`.
    :param coverage: The weight of :attr:`Hit.coverage`.
    """

    reader: float
    margin: float
    coverage: float
    bias: float

    @classmethod
    def load(cls) -> Self:
        """Read the weights that ``recipes/retrieval.py`` fitted."""
        return cls(**json.loads(WEIGHTS.read_text()))

    def score(self, hit: Hit, reader_score: float) -> float:
        """Return a score between 0 and 1 that rises with ``reader_score``."""
        logit = self.reader * log_odds(reader_score) + self.bias
        logit += self.margin * hit.margin + self.coverage * hit.coverage
        return sigmoid(logit)


def log_odds(probability: float) -> float:
    """Return the logit of ``probability``, levelling off near 0 and 1."""
    return math.log((probability + _EDGE) / (1 - probability + _EDGE))
