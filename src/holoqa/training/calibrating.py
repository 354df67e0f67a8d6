"""Fit a model's calibration on held-out questions."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from holoqa.datasets.metrics import f1
from holoqa.nn.networks import Network
from holoqa.reading.calibration import Calibration, span_log_odds
from holoqa.training.validation import Validator
from holoqa.training.wrong_passages import N_NEIGHBOURS, NONE

_WRONG_WEIGHT = 0.25  # people mostly ask of a text that has the answer
_MAX_MIN_SCORE = 0.15
_MAX_ABSTENTION = 0.03  # of answerable questions on their own passage


def calibrate(network: Network, validator: Validator, prior: Calibration) -> Calibration:
    """Fit scores to the F1 of answers from each question's own passage and from a wrong one.

    With few questions the result stays near ``prior``.
    """
    data = validator.data
    n_own = len(data.examples)
    # Wrong passages alternate between the same document and BM25's nearest miss.
    wrong = data.wrong[np.arange(n_own), np.arange(n_own) % 2 * N_NEIGHBOURS]
    misled = np.flatnonzero(wrong != NONE)
    examples = [*range(n_own), *misled]
    spans = validator.best_spans(network, prior, examples, np.r_[data.passages, wrong[misled]])
    answerable = [index for index, example in enumerate(data.examples) if example.references]
    targets = torch.zeros(len(spans))
    for index in answerable:
        answer = data.quote(index, spans[index].first, spans[index].last)
        targets[index] = f1(answer, [one.text for one in data.examples[index].references])

    evidence = torch.tensor([(span.log_answerable, span_log_odds(span.log_span)) for span in spans])
    weights = torch.where(torch.arange(len(spans)) < n_own, 1, _WRONG_WEIGHT)
    start = torch.tensor([np.log(prior.answerable), np.log(prior.span), prior.bias]).float()
    fitted = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([fitted], max_iter=100, line_search_fn="strong_wolfe")

    def logits() -> Tensor:
        return evidence @ fitted[:2].exp() + fitted[2]  # positive weights keep the ranking

    def loss() -> Tensor:
        optimiser.zero_grad()
        misfit = binary_cross_entropy_with_logits(logits(), targets, weights)
        total = misfit + 2 * (fitted - start).square().sum() / len(targets)
        total.backward()
        return total

    optimiser.step(loss)
    scores = logits().detach().sigmoid()[:n_own]
    is_unanswerable = torch.tensor([not example.references for example in data.examples])
    min_score = _threshold(scores, targets[:n_own], is_unanswerable)
    answerable_weight, span_weight = fitted[:2].exp().tolist()
    return Calibration(answerable_weight, span_weight, fitted[2].item(), min_score)


def _threshold(scores: Tensor, f1s: Tensor, is_unanswerable: Tensor) -> float:
    """Choose for the best F1 if some questions are unanswerable, and otherwise seldom abstain."""
    if not is_unanswerable.any():
        return min(scores.quantile(_MAX_ABSTENTION).item(), _MAX_MIN_SCORE)
    scores, order = scores.sort()
    gains = pad(
        (is_unanswerable.float() - f1s)[order].cumsum(0), (1, 0)
    )  # from refusing the lowest
    edges = torch.cat([torch.zeros(1), scores, torch.ones(1)])
    n_refused = int(gains.argmax())
    return edges[n_refused : n_refused + 2].mean().item()
