"""Turn a network's two probabilities into a score that means the same everywhere."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Calibration:
    """A logistic model of the chance that an answer is right.

    :param answerable: The weight of the log-probability that the passage holds an answer.
    :param span: The weight of the span's log-odds, given that it does.
    :param min_score: The score below which the best span counts as no answer.
    """

    answerable: float = 1.0
    span: float = 0.6
    bias: float = 1.0
    min_score: float = 0.0

    def score(self, log_answerable: float, log_span: float) -> float:
        """Return a score between 0 and 1 that rises with both log-probabilities."""
        logit = self.answerable * log_answerable + self.span * span_log_odds(log_span) + self.bias
        odds = math.exp(min(logit, 30))
        return odds / (1 + odds)


def span_log_odds(log_span: float) -> float:
    """Turn a log-probability into log-odds that level off, since even a sure span may be wrong."""
    return log_span - math.log(1.01 - math.exp(log_span))
