"""Answer prepared questions with a torch network."""

from collections.abc import Sequence

import numpy as np
import torch

from holoqa.arrays import Ints
from holoqa.datasets.metrics import f1
from holoqa.nn.networks import Network, predict
from holoqa.reading.batch import Batch
from holoqa.reading.calibration import Calibration
from holoqa.reading.spans import Reading, Span, ranked_spans
from holoqa.reading.windows import windows
from holoqa.training.hardware import Hardware
from holoqa.training.prepared import Prepared
from holoqa.training.presets import Preset
from holoqa.training.sampler import LENGTH_MULTIPLE
from holoqa.vectors.table import WordVectors

_BATCH_SIZE = 32


class Validator:
    """Reads ``data`` in batches, with the windows and decoding that a stored model uses."""

    def __init__(
        self, data: Prepared, vectors: WordVectors, preset: Preset, hardware: Hardware
    ) -> None:
        self.data, self._vectors, self._preset, self._hardware = data, vectors, preset, hardware
        self._is_unanswerable = np.array([not example.references for example in data.examples])

    def answers(self, network: Network, calibration: Calibration) -> dict[str, str]:
        """Return each example's answer by id, with "" below the threshold that suits them best."""
        examples = self.data.examples
        spans = self.best_spans(network, calibration, range(len(examples)), self.data.passages)
        threshold = self.best_threshold(spans)
        return {
            example.id: self._text(index, span) if span.score >= threshold else ""
            for index, (example, span) in enumerate(zip(examples, spans, strict=True))
        }

    def f1s(self, spans: Sequence[Span]) -> np.ndarray:
        """Return the F1 of one span for each example; 0 where there is no answer."""
        references = ([one.text for one in example.references] for example in self.data.examples)
        return np.array(
            [
                f1(self._text(index, span), texts) if texts else 0.0
                for index, (span, texts) in enumerate(zip(spans, references, strict=True))
            ]
        )

    def best_threshold(self, spans: Sequence[Span]) -> float:
        """Return the score below which refusing one span for each example gives the best F1."""
        scores = np.array([span.score for span in spans])
        order = scores.argsort()
        gains = np.r_[0, (self._is_unanswerable - self.f1s(spans))[order].cumsum()]
        n_refused = gains.argmax()  # none, if every question has an answer
        return (
            float(np.r_[scores[order], 1][n_refused - 1 : n_refused + 1].mean()) if n_refused else 0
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
                prediction = predict(network, batch)
            starts, ends = prediction.start.cpu().numpy(), prediction.end.cpu().numpy()
            answerable = torch.nn.functional.logsigmoid(prediction.answerable).tolist()
            for row, (slot, window, _, passage) in enumerate(group):
                real = row, slice(len(passage))
                readings[slot].append(Reading(window, starts[real], ends[real], answerable[row]))
        limit = self._preset.max_answer_tokens
        return [next(ranked_spans(context, calibration, limit)) for context in readings]
