"""The batch of each training step, which depends only on the seed and the step's number."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from holoqa.arrays import Ints
from holoqa.errors import HoloQAError
from holoqa.reading.batch import Batch, Encoded
from holoqa.training.data import NO_SPAN, NONE, RANDOM_NEGATIVE, PreparedDataset
from holoqa.training.distillation import TeacherBatch, TeacherOutputs
from holoqa.training.distributed import SINGLE_PROCESS, ProcessGroup
from holoqa.training.presets import Preset
from holoqa.vectors.table import PADDING, UNKNOWN, WordVectors

LENGTH_MULTIPLE = 16  # for each new shape, the CPU's math library compiles and keeps a kernel
_LENGTH_BAND = 4  # passages this close in length are batched in any order
_RARE_COUNT = 20  # a word seen this often is dropped half as much as one never seen
_PAIR = np.dtype(
    [(name, np.int64) for name in ("example", "question", "passage", "low", "high")]
    + [("span", np.int64, 2)]
)


@dataclass(frozen=True)
class TrainingBatch:
    """One process's part of a step, as arrays or tensors.

    :param spans: Each answer's first and last token, ``(batch, 2)``; negative if it has none.
    :param weight: What each pair counts for, so that the mean over processes is the step's mean.
    :param teacher: A teacher's outputs, in distillation.
    """

    inputs: Batch
    spans: Any
    weight: float
    teacher: TeacherBatch | None


class BatchSampler:
    """Cuts each epoch into batches of passages of similar length, anew every time."""

    def __init__(
        self,
        data: PreparedDataset,
        vectors: WordVectors,
        preset: Preset,
        teacher: TeacherOutputs | None = None,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        self._data, self._vectors, self._teacher, self._group = data, vectors, teacher, group
        self._schedule, self._window = preset.schedule, preset.window
        has_negative = data.negatives != NONE
        # An epoch has the questions, some again with any negative, and some with a random snippet.
        self._positives = _quotas(data, np.ones(len(data.examples), bool), 1)
        self._negatives = _quotas(data, has_negative.any(axis=1), preset.schedule.wrong_passages)
        self._snippets = _quotas(
            data, has_negative[:, RANDOM_NEGATIVE], preset.schedule.unrelated_snippets
        )
        n_pairs = sum(n for _, n in self._positives + self._negatives + self._snippets)
        if not n_pairs:
            raise HoloQAError("the sources' weights are so low that an epoch has no question")
        self.steps_per_epoch = -(-n_pairs // self._schedule.batch_size)

        stops = np.setdiff1d(vectors.rows([".", "?", "!"]), [UNKNOWN])
        self._sentence_ends = np.flatnonzero(np.isin(data.words, stops)) + 1
        counts = np.bincount(data.words, minlength=vectors.matrix.shape[0])
        self._drop_chance = self._schedule.word_dropout * _RARE_COUNT / (_RARE_COUNT + counts)
        self._drop_chance[PADDING] = 0
        self._epoch = lru_cache(1)(self._plan)

    def batch(self, step: int) -> TrainingBatch:
        """Return the batch of one step, counted from the start of training."""
        epoch, position = divmod(step, self.steps_per_epoch)
        plan, weight = self._group.share(self._epoch(epoch)[position])
        pairs: list[tuple[Encoded, Encoded]] = [
            (self._data.text(question), self._data.text(passage)[low:high])
            for _, question, passage, low, high, _ in plan.tolist()
        ]
        batch = Batch.of(pairs, self._vectors, LENGTH_MULTIPLE)
        if self._schedule.word_dropout:
            self._drop_words(batch, np.random.default_rng((self._schedule.seed, epoch, position)))
        targets = None
        if self._teacher:
            targets = self._teacher.batch(batch, plan["example"], plan["low"], plan["high"])
        return TrainingBatch(batch, plan["span"] - plan["low"][:, None], weight, targets)

    def _plan(self, epoch: int) -> list[np.ndarray]:
        data, schedule = self._data, self._schedule
        generator = np.random.default_rng((schedule.seed, epoch))
        repeated = np.concatenate([_draw(*quota, generator) for quota in self._negatives])
        candidates = data.negatives[repeated]
        draws = generator.random(candidates.shape) + (candidates != NONE)
        snipped = np.concatenate([generator.choice(*quota) for quota in self._snippets])
        negatives = np.r_[
            data.negatives[repeated, draws.argmax(axis=1)], data.negatives[snipped, RANDOM_NEGATIVE]
        ]
        positives = np.concatenate(
            [rows if n == len(rows) else _draw(rows, n, generator) for rows, n in self._positives]
        )
        examples = np.r_[positives, repeated, snipped]

        plan = np.zeros(len(examples), _PAIR)
        is_casual = generator.random(len(plan)) < schedule.casual_questions
        plan["question"] = data.questions[examples, is_casual.astype(int)]
        plan["example"] = np.r_[positives, np.full(len(negatives), NONE)]
        plan["passage"] = np.r_[data.passages[positives], negatives]
        plan["span"] = np.r_[data.spans[positives], np.tile(NO_SPAN, (len(negatives), 1))]
        first, last = plan["span"].T
        last[:] = np.minimum(last, first + self._window - 1)  # no answer outgrows a window
        plan["high"] = np.diff(data.bounds)[plan["passage"]]
        is_cropped = generator.random(len(plan)) < schedule.cropped_passages
        is_cropped[len(plan) - len(snipped) :] = True
        for row in np.flatnonzero(is_cropped | (plan["high"] > self._window)):
            bounds = self._crop(plan[row], bool(is_cropped[row]), generator)
            plan["low"][row], plan["high"][row] = bounds

        plan = generator.permutation(plan)
        plan = plan[np.argsort((plan["high"] - plan["low"] - 1) // _LENGTH_BAND, kind="stable")]
        batches = np.array_split(plan, self.steps_per_epoch)
        return [batches[index] for index in generator.permutation(len(batches))]

    def _crop(
        self, pair: np.void, to_sentences: bool, generator: np.random.Generator
    ) -> tuple[int, int]:
        """Choose tokens around the answer, or around any token, that fit in a window."""
        low, high = 0, int(pair["high"])
        first, last = pair["span"] if pair["span"][0] >= 0 else [generator.integers(high)] * 2
        if to_sentences:
            origin = self._data.bounds[pair["passage"]]
            inside = slice(*self._sentence_ends.searchsorted([origin + 1, origin + high]))
            ends = np.r_[0, self._sentence_ends[inside] - origin, high]
            before, after = generator.geometric(0.6, 2) - 1
            low = ends[max(ends.searchsorted(first, "right") - 1 - before, 0)]
            high = ends[min(ends.searchsorted(last + 1) + after, len(ends) - 1)]
        size = self._window
        if high - low > size:
            low = int(generator.integers(max(low, last + 1 - size), min(first, high - size) + 1))
            high = low + size
        return low, high

    def _drop_words(self, batch: Batch, generator: np.random.Generator) -> None:
        """Make rare words unknown, in question and passage alike, as new words will be."""
        slope, shift = generator.random(2)  # a word's draw is the same in every process
        for side in (batch.question, batch.passage):
            lost = (slope * side.words + shift) % 1 < self._drop_chance[side.words]
            side.words[lost], side.vectors[lost] = UNKNOWN, 0


def _quotas(data: PreparedDataset, eligible: np.ndarray, share: float) -> list[tuple[Ints, int]]:
    """Return each source's ``eligible`` examples, and how many of them an epoch takes."""
    pools = ((rows[eligible[rows]], weight) for rows, weight in data.sources)
    return [(rows, round(share * weight * len(rows))) for rows, weight in pools]


def _draw(rows: Ints, count: int, generator: np.random.Generator) -> Ints:
    """Draw ``count`` of ``rows``, repeating none until all have been drawn."""
    return np.resize(generator.permutation(rows), count)
