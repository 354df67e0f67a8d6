"""Knowledge distillation: a teacher's stored outputs, and the losses that compare with them."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.arrays import Ints
from holoqa.errors import HoloQAError
from holoqa.nn.layers import Prediction
from holoqa.reading.batch import Batch
from holoqa.training.data import PreparedDataset
from holoqa.vectors.table import PADDING

if TYPE_CHECKING:
    from holoqa.training.sampler import TrainingBatch

N_LAYERS = 4
STATE_SCALE = 24
"""States have unit variance, and are stored as int8 after being multiplied by this."""
_PADDING_LOGIT = -1e4

_TEMPERATURE = 2
# Matching hidden states leads at first, and gives way to the task itself.
_FIRST_STATE_WEIGHT, _LAST_STATE_WEIGHT = 180, 40
# For each of a prediction's states: which of the teacher's four layers, and how much it counts.
_LAYER_MAP = (
    (slice(0, 2), 1 / 9),
    (slice(0, 1), 2 / 9),
    (slice(1, 3), 4 / 9),
    (slice(3, 4), 2 / 9),
)
_FOCUS, _REACH = 6, 8  # how much more the answer's tokens count, and over how many that fades


@dataclass(frozen=True)
class TeacherBatch:
    """A teacher's output for the rows of a batch that it has seen, as arrays or tensors.

    :param rows: ``(n_rows,)``
    :param logits: For each passage token as a start and as an end, ``(n_rows, 2, length)``.
    :param question: Its states, ``(n_rows, length, n_layers, n_components)``.
    :param passage: Likewise.
    """

    rows: Any
    logits: Any
    question: Any
    passage: Any


class TeacherOutputs:
    """A teacher's output for each example of ``data``: its question's tokens, then its context's.

    :param folder: Holds ``logits.npy``, ``(n_tokens, 2)``; ``states.npy``,
        ``(n_tokens, N_LAYERS, n_components)``; and ``lengths.npy``, ``(n_examples, 2)``.
    """

    def __init__(self, folder: Path, data: PreparedDataset) -> None:
        try:
            # Mapped, the arrays are shared by all processes, and may be larger than memory.
            self._logits, self._states, lengths = (
                np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                for name in ("logits", "states", "lengths")
            )
        except (OSError, ValueError, EOFError) as error:
            raise HoloQAError(f"{folder} lacks a teacher's whole output: {error}") from error
        texts = np.c_[data.questions[:, 0], data.passages]
        if not np.array_equal(lengths, np.diff(data.bounds)[texts]):
            raise HoloQAError(f"{folder} holds a teacher's output for other questions or tokens")
        self._bounds, n_tokens = np.r_[0, lengths.cumsum()], lengths.sum()
        layout = self._logits.shape, self._states.shape[:-1], self._states.dtype
        if layout != ((n_tokens, 2), (n_tokens, N_LAYERS), np.dtype(np.int8)):
            raise HoloQAError(f"{folder} needs 2 logits and {N_LAYERS} int8 states for each token")
        self.n_components = self._states.shape[-1]
        self.checksum = zlib.crc32(np.ascontiguousarray(self._logits).data)

    def batch(self, batch: Batch, examples: Ints, lows: Ints, highs: Ints) -> TeacherBatch:
        """Return the teacher's outputs for the rows of ``batch`` that it has seen.

        :param examples: Each row's example, or a negative number if its passage is another's.
        :param lows: Where in its context each row's passage begins.
        :param highs: Where it ends.
        """
        rows = np.flatnonzero(examples >= 0)
        question, passage = (
            np.zeros((len(rows), side.words.shape[1], *self._states.shape[1:]), np.int8)
            for side in (batch.question, batch.passage)
        )
        logits = np.full((len(rows), 2, passage.shape[1]), _PADDING_LOGIT, np.float32)
        for slot, row in enumerate(rows):
            first, middle = self._bounds[2 * examples[row] :][:2]
            asked = self._states[first:middle][: question.shape[1]]  # a casual one lacks its "?"
            read, length = slice(middle + lows[row], middle + highs[row]), highs[row] - lows[row]
            question[slot, : len(asked)] = asked
            passage[slot, :length] = self._states[read]
            logits[slot, :, :length] = self._logits[read].T
        return TeacherBatch(rows, logits, question, passage)


class SoftTargetLoss(nn.Module):
    """The cross-entropy of starts and ends against the teacher's, at a raised temperature."""

    def __init__(self, weight: float = 1) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, output: Prediction, batch: TrainingBatch, progress: float) -> Tensor:
        assert batch.teacher
        rows = batch.teacher.rows
        has_answer = batch.spans[rows, :, None] >= 0
        targets = (batch.teacher.logits / _TEMPERATURE).softmax(-1) * has_answer
        logits = torch.stack([output.start, output.end], dim=1)[rows] / _TEMPERATURE
        return -self.weight * _TEMPERATURE**2 * (targets * logits.log_softmax(-1)).sum()


class HiddenStateLoss(nn.Module):
    """The mean squared error of the teacher's hidden states, as predicted from the network's own
    by linear maps (FitNets: Romero et al., 2015). Tokens near the answer count most.
    """

    def __init__(self, width: int, n_components: int, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.maps = nn.ModuleList(
                nn.Linear(width, (layers.stop - layers.start) * n_components)
                for layers, _ in _LAYER_MAP
            )

    def forward(self, output: Prediction, batch: TrainingBatch, progress: float) -> Tensor:
        assert batch.teacher
        rows, inputs = batch.teacher.rows, batch.inputs
        first, last = batch.spans[rows].split(1, dim=1)
        position = torch.arange(inputs.passage.words.shape[1], device=rows.device)
        distance = torch.maximum(first - position, position - last).clamp(min=0)
        emphasis = 1 + _FOCUS * (first >= 0) * torch.exp(-distance / _REACH)
        question = batch.teacher.question, (inputs.question.words[rows] != PADDING).float()
        passage = batch.teacher.passage, (inputs.passage.words[rows] != PADDING) * emphasis

        losses = []
        for linear, states, (targets, weights), (layers, share) in zip(
            self.maps, output.states, (question, passage, passage, passage), _LAYER_MAP, strict=True
        ):
            predicted = linear(states.index_select(0, rows))
            error = predicted.sub(
                targets[:, :, layers].to(predicted.dtype).flatten(2), alpha=1 / STATE_SCALE
            )
            by_token = (error * error).mean(-1).float()
            losses.append(share * (by_token * weights / weights.sum(1, keepdim=True)).sum())
        weight = (1 - progress) * _FIRST_STATE_WEIGHT + progress * _LAST_STATE_WEIGHT
        return weight * torch.stack(losses).sum()
