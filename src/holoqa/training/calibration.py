"""Score a network on held-out questions, and fit its calibration to them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from holoqa.arrays import Ints
from holoqa.datasets.metrics import Scores, f1, score
from holoqa.nn.networks import Network
from holoqa.reading.batch import Batch
from holoqa.reading.calibration import Calibration, log_odds
from holoqa.reading.spans import Reading, Span, ranked_spans, windows
from holoqa.training.data import N_SAME_DOCUMENT, NONE, PreparedDataset
from holoqa.training.distributed import Hardware
from holoqa.training.presets import Preset
from holoqa.training.sampler import LENGTH_MULTIPLE
from holoqa.vectors.table import WordVectors

MIN_QUESTIONS = 100
"""How many answerable held-out questions it takes to replace a base model's calibration."""
_BATCH_SIZE = 32

_NEGATIVE_WEIGHT = 0.25  # people mostly ask of a text that has the answer
_MAX_MIN_SCORE = 0.15
_MAX_ABSTENTION = 0.03  # of answerable questions on their own passage


class Validator:
    """Reads ``data`` in batches, with the windows and decoding that a stored model uses."""

    def __init__(
        self, data: PreparedDataset, vectors: WordVectors, preset: Preset, hardware: Hardware
    ) -> None:
        self.data, self._vectors, self._preset, self._hardware = data, vectors, preset, hardware
        self.is_unanswerable = np.array([not example.references for example in data.examples])

    def scores(self, network: Network, calibration: Calibration, *, refit: bool) -> Scores:
        """Return exact match and F1. If every question has an answer, it never abstains.

        :param refit: Whether to abstain at the threshold that suits these questions best, as a
            calibration fitted to them will, and not at the calibration's own.
        """
        examples = [replace(one, id=str(row)) for row, one in enumerate(self.data.examples)]
        spans = self.best_spans(network, calibration, range(len(examples)), self.data.passages)
        own = calibration.min_score * self.is_unanswerable.any()
        threshold = best_threshold(spans, self.f1s(spans), self.is_unanswerable) if refit else own
        answers = {
            str(row): self._text(row, span) if span.score >= threshold else ""
            for row, span in enumerate(spans)
        }
        return score(examples, answers)

    def f1s(self, spans: Sequence[Span]) -> np.ndarray:
        """Return the F1 of one span for each example; 0 where there is no answer."""
        references = ([one.text for one in example.references] for example in self.data.examples)
        return np.array(
            [
                f1(self._text(index, span), texts) if texts else 0.0
                for index, (span, texts) in enumerate(zip(spans, references, strict=True))
            ]
        )

    def _text(self, example: int, span: Span) -> str:
        return self.data.quote(example, span.first, span.last)

    @torch.no_grad()
    def best_spans(
        self, network: Network, calibration: Calibration, examples: Sequence[int], passages: Ints
    ) -> list[Span]:
        """Return the best span for each example's question in the passage given beside it."""
        data = self.data
        jobs = [
            (slot, window, data.text(data.questions[example, 0]), data.text(passage)[window])
            for slot, (example, passage) in enumerate(zip(examples, passages, strict=True))
            for window in windows(len(data.text(passage)), self._preset.window)
        ]
        jobs.sort(key=lambda job: len(job[3]))
        readings: list[list[Reading]] = [[] for _ in examples]
        network.eval()
        for first in range(0, len(jobs), _BATCH_SIZE):
            group = jobs[first : first + _BATCH_SIZE]
            batch = Batch.of([job[2:] for job in group], self._vectors, LENGTH_MULTIPLE)
            with self._hardware.autocast():
                prediction = network(batch)
            starts, ends = prediction.start.cpu().numpy(), prediction.end.cpu().numpy()
            answerable = torch.nn.functional.logsigmoid(prediction.answerable).tolist()
            for row, (slot, window, _, passage) in enumerate(group):
                real = row, slice(len(passage))
                readings[slot].append(Reading(window, starts[real], ends[real], answerable[row]))
        limit = self._preset.max_answer_tokens
        return [next(ranked_spans(context, calibration, limit)) for context in readings]


def calibrate(network: Network, validator: Validator, prior: Calibration) -> Calibration:
    """Fit a skimmer's scores on the validator's questions, and on a negative for each."""
    data = validator.data
    n_own = len(data.examples)
    # Negatives alternate between the same document and BM25's best.
    negatives = data.negatives[np.arange(n_own), np.arange(n_own) % 2 * N_SAME_DOCUMENT]
    repeated = np.flatnonzero(negatives != NONE)
    examples = [*range(n_own), *repeated]
    spans = validator.best_spans(
        network, prior, examples, np.r_[data.passages, negatives[repeated]]
    )
    own, wrong = spans[:n_own], spans[n_own:]
    return fit_calibration(own, validator.f1s(own), validator.is_unanswerable, wrong, prior)


def fit_calibration(
    own: Sequence[Span],
    f1s: np.ndarray,
    is_unanswerable: np.ndarray,
    wrong: Sequence[Span],
    prior: Calibration,
) -> Calibration:
    """Fit scores to the F1 of answers from the questions' ``own`` passages and from ``wrong`` ones.

    The threshold is so low that the reader seldom abstains, unless some questions are unanswerable
    and a higher one gives a better F1.
    """
    targets = np.r_[f1s, np.zeros(len(wrong))]
    weights = np.r_[np.ones(len(own)), np.full(len(wrong), _NEGATIVE_WEIGHT)]
    fitted = _fit([*own, *wrong], torch.tensor(targets), torch.tensor(weights), prior)

    own = [replace(span, score=fitted.score(span.log_answerable, span.log_span)) for span in own]
    answerable = [span.score for span, no in zip(own, is_unanswerable, strict=True) if not no]
    cautious = min(np.quantile(answerable or [1], _MAX_ABSTENTION), _MAX_MIN_SCORE)
    min_score = max(cautious, best_threshold(own, f1s, is_unanswerable))
    return replace(fitted, min_score=float(min_score))


def best_threshold(spans: Sequence[Span], f1s: np.ndarray, is_unanswerable: np.ndarray) -> float:
    """Return the score below which refusing one span for each question gives the best F1."""
    scores = np.array([span.score for span in spans])
    order = scores.argsort()
    gains = np.r_[0, (is_unanswerable - f1s)[order].cumsum()]
    n_refused = gains.argmax()  # none, if every question has an answer
    return float(np.r_[scores[order], 1][n_refused - 1 : n_refused + 1].mean()) if n_refused else 0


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
