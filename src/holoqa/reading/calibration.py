"""Turn a network's two probabilities into a score that means the same everywhere."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Calibration:
    """A logistic model of the chance that an answer is right.

    :param answerable: The weight of the log-probability that the passage holds an answer.
    :param span: The weight of the span's log-probability, given that it does.
    :param min_score: The score below which the best span counts as no answer.
    """

    answerable: float = 1.0
    span: float = 1.0
    bias: float = 2.0
    min_score: float = 0.0

    def score(self, log_answerable: float, log_span: float) -> float:
        """Return a score between 0 and 1 that rises with both log-probabilities."""
        logit = self.answerable * log_answerable + self.span * log_span + self.bias
        odds = math.exp(min(logit, 30))
        return odds / (1 + odds)
