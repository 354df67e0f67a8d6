"""Fit a model's calibration on held-out questions."""

import numpy as np
import torch

from holoqa.datasets.metrics import f1
from holoqa.nn.networks import Network
from holoqa.reading.calibration import Calibration
from holoqa.training.validation import Validator
from holoqa.training.wrong_passages import N_NEIGHBOURS, NONE

_MAX_MIN_SCORE = 0.1
_MAX_ABSTENTION = 0.05  # of answerable questions on their own passage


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

    evidence = torch.tensor([(span.log_answerable, span.log_span) for span in spans])
    start = torch.tensor([np.log(prior.answerable), np.log(prior.span), prior.bias]).float()
    fitted = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([fitted], max_iter=100, line_search_fn="strong_wolfe")

    def logits() -> torch.Tensor:
        return evidence @ fitted[:2].exp() + fitted[2]  # positive weights keep the ranking

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        misfit = torch.nn.functional.binary_cross_entropy_with_logits(logits(), targets)
        total = misfit + 2 * (fitted - start).square().sum() / len(targets)
        total.backward()
        return total

    optimiser.step(loss)
    own_scores = logits().detach().sigmoid()[answerable]
    cautious = own_scores.quantile(_MAX_ABSTENTION).item() if answerable else _MAX_MIN_SCORE
    return Calibration(*fitted[:2].exp().tolist(), fitted[2].item(), min(cautious, _MAX_MIN_SCORE))
