"""Fit a model's calibration on held-out questions."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from holoqa.nn.networks import Network
from holoqa.reading.calibration import Calibration, log_odds
from holoqa.reading.spans import Span
from holoqa.training.validation import Validator
from holoqa.training.wrong_passages import N_NEIGHBOURS, NONE

_WRONG_WEIGHT = 0.25  # people mostly ask of a text that has the answer
_MAX_MIN_SCORE = 0.15
_MAX_ABSTENTION = 0.03  # of answerable questions on their own passage


def calibrate(network: Network, validator: Validator, prior: Calibration) -> Calibration:
    """Fit scores to the F1 of answers from each question's own passage and from a wrong one.

    The threshold is so low that the reader seldom abstains, unless some questions are unanswerable
    and a higher one gives a better F1.
    """
    data = validator.data
    n_own = len(data.examples)
    # Wrong passages alternate between the same document and BM25's nearest miss.
    wrong = data.wrong[np.arange(n_own), np.arange(n_own) % 2 * N_NEIGHBOURS]
    misled = np.flatnonzero(wrong != NONE)
    examples = [*range(n_own), *misled]
    spans = validator.best_spans(network, prior, examples, np.r_[data.passages, wrong[misled]])
    targets = np.r_[validator.f1s(spans[:n_own]), np.zeros(len(misled))]
    weights = np.where(np.arange(len(spans)) < n_own, 1, _WRONG_WEIGHT)
    fitted = _fit(spans, torch.tensor(targets), torch.tensor(weights), prior)

    own = [
        replace(span, score=fitted.score(span.log_answerable, span.log_span))
        for span in spans[:n_own]
    ]
    answerable = [
        span.score for span, one in zip(own, data.examples, strict=True) if one.references
    ]
    cautious = min(np.quantile(answerable or [1], _MAX_ABSTENTION), _MAX_MIN_SCORE)
    min_score = max(cautious, validator.best_threshold(own))
    return replace(fitted, min_score=float(min_score))


def _fit(spans: list[Span], targets: Tensor, weights: Tensor, prior: Calibration) -> Calibration:
    """With few spans, the result stays near ``prior``."""
    evidence = targets.new_tensor(
        [(log_odds(s.log_answerable), log_odds(s.log_span)) for s in spans]
    )
    # Weights are fitted as logarithms: being positive, they keep the ranking.
    log_weights = np.log([prior.answerable_weight, prior.span_weight])
    start = targets.new_tensor([*log_weights, prior.answerable_bias, prior.span_bias])
    fitted = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([fitted], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        scores = (evidence * fitted[:2].exp() + fitted[2:]).sigmoid().prod(dim=1)
        misfit = binary_cross_entropy(scores, targets, weights)
        total = misfit + 2 * (fitted - start).square().sum() / len(targets)
        total.backward()
        return total

    optimiser.step(loss)
    return Calibration(*fitted[:2].exp().tolist(), *fitted[2:].tolist())
