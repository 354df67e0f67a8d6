"""Turn a network's two probabilities into a score that means the same everywhere."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Calibration:
    """The chance that a passage holds an answer, times the chance that the span is it.

    Each is a logistic function of the network's own log-odds. As a product, it cannot be raised by
    a span that stands out only because nothing else in an unrelated passage fits.

    :param min_score: The score below which the best span counts as no answer.
    """

    answerable_weight: float = 1.0
    span_weight: float = 0.6
    answerable_bias: float = 1.0
    span_bias: float = 1.0
    min_score: float = 0.0

    def score(self, log_answerable: float, log_span: float) -> float:
        """Return a score between 0 and 1 that rises with both log-probabilities."""
        answerable = self.answerable_weight * log_odds(log_answerable) + self.answerable_bias
        return sigmoid(answerable) * sigmoid(self.span_weight * log_odds(log_span) + self.span_bias)


def log_odds(log_probability: float) -> float:
    """Return log-odds that level off near certainty, since even a sure network may be wrong."""
    return log_probability - math.log(1.01 - math.exp(log_probability))


def sigmoid(logit: float) -> float:
    """Return the probability that has these log-odds."""
    odds = math.exp(min(logit, 30))
    return odds / (1 + odds)
