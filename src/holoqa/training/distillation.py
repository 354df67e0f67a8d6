"""Knowledge distillation: a teacher's stored outputs, and the losses that compare with them."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor, nn

from holoqa.arrays import Ints
from holoqa.datasets.examples import Example
from holoqa.errors import HoloQAError
from holoqa.nn.layers import Prediction
from holoqa.progress import track
from holoqa.reading.batch import Batch
from holoqa.storage import make_folder, replacing
from holoqa.text.tokeniser import tokenise
from holoqa.training.data import TOKENISER_VERSION, PreparedDataset
from holoqa.vectors.table import PADDING

if TYPE_CHECKING:
    from holoqa.training.sampler import TrainingBatch

N_LAYERS = 4
STATE_SCALE = 24
"""States have unit variance, and are stored as int8 after being multiplied by this."""
_SHARD_SIZE = 4096  # examples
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


@dataclass(frozen=True)
class _Shard:
    """A teacher's outputs for some examples in turn: the question's tokens, then the context's.

    :param logits: ``(n_tokens, 2)``
    :param states: ``(n_tokens, N_LAYERS, n_components)``
    :param lengths: ``(n_examples, 2)``
    """

    logits: np.ndarray
    states: np.ndarray
    lengths: Ints

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            # Mapped, the arrays are shared by all processes, and may be larger than memory.
            logits, states, lengths = (
                np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                for name in ("logits", "states", "lengths")
            )
        except (OSError, ValueError, EOFError) as error:
            raise HoloQAError(f"{folder} lacks a teacher's whole output: {error}") from error
        n_tokens, layout = lengths.sum(), (logits.shape, states.shape[:-1], states.dtype)
        if layout != ((n_tokens, 2), (n_tokens, N_LAYERS), np.dtype(np.int8)):
            raise HoloQAError(f"{folder} needs 2 logits and {N_LAYERS} int8 states for each token")
        return cls(logits, states, lengths)

    def __iter__(self) -> Iterator[_Output]:
        first = 0
        for n_question, n_context in self.lengths.tolist():
            tokens = slice(first, first := first + n_question + n_context)
            yield _Output(self.logits[tokens], self.states[tokens], n_question)


class _Output(NamedTuple):
    """One example's part of a shard."""

    logits: np.ndarray
    states: np.ndarray
    n_question: int


class TeacherOutputs:
    """A teacher's outputs for each example of ``data``.

    :param folder: One that :func:`cache_teacher_outputs` filled, or a single shard that lists
        the examples in order.
    """

    def __init__(self, folder: Path, data: PreparedDataset) -> None:
        if (folder / "lengths.npy").exists():
            self._outputs = list(_Shard.load(folder))
        else:
            cached, keys = _cached(folder), list(map(_key, data.examples))
            if n_missing := sum(key not in cached for key in keys):
                raise HoloQAError(
                    f"{folder} lacks a teacher's output for {n_missing:,} question(s)"
                )
            self._outputs = [cached[key] for key in keys]
        lengths = [(one.n_question, len(one.logits) - one.n_question) for one in self._outputs]
        texts = np.c_[data.questions[:, 0], data.passages]
        if not np.array_equal(lengths, np.diff(data.bounds)[texts]):
            raise HoloQAError(f"{folder} holds a teacher's output for other questions or tokens")
        self.n_components = self._outputs[0].states.shape[-1]
        self.checksum = 0
        for output in self._outputs:
            self.checksum = zlib.crc32(output.logits.tobytes(), self.checksum)

    def batch(self, batch: Batch, examples: Ints, lows: Ints, highs: Ints) -> TeacherBatch:
        """Return the teacher's outputs for the rows of ``batch`` that it has seen.

        :param examples: Each row's example, or a negative number if its passage is another's.
        :param lows: Where in its context each row's passage begins.
        :param highs: Where it ends.
        """
        rows = np.flatnonzero(examples >= 0)
        question, passage = (
            np.zeros((len(rows), side.words.shape[1], N_LAYERS, self.n_components), np.int8)
            for side in (batch.question, batch.passage)
        )
        logits = np.full((len(rows), 2, passage.shape[1]), _PADDING_LOGIT, np.float32)
        for slot, row in enumerate(rows):
            output, length = self._outputs[examples[row]], highs[row] - lows[row]
            asked = output.states[: min(output.n_question, question.shape[1])]  # "?" may be gone
            read = slice(output.n_question + lows[row], output.n_question + highs[row])
            question[slot, : len(asked)] = asked
            passage[slot, :length] = output.states[read]
            logits[slot, :, :length] = output.logits[read].T
        return TeacherBatch(rows, logits, question, passage)


def cache_teacher_outputs(
    folder: Path,
    examples: Iterable[Example],
    label: Callable[[Example], tuple[np.ndarray, np.ndarray]],
    n_threads: int = 1,
) -> int:
    """Run a teacher on those of ``examples`` that its ``folder`` lacks, and return how many.

    Outputs are found by the question, the context and the tokeniser's version, so other data, in
    any order, reuses them. A stopped call loses only the shard in hand.

    :param label: Returns logits, ``(n_tokens, 2)``, and int8 states, ``(n_tokens, N_LAYERS,
        n_components)``, for the built-in tokens of the question and then of the context.
    """
    make_folder(folder)
    with FileLock(folder / ".lock"), ThreadPoolExecutor(n_threads) as pool:
        cached = _cached(folder)
        missing = {key: one for one in examples if (key := _key(one)) not in cached}
        outputs = pool.map(label, missing.values(), buffersize=2 * n_threads)
        labelled = zip(missing, track(outputs, "Labelling", len(missing)), strict=True)
        for group in batched(labelled, _SHARD_SIZE, strict=False):
            keys, logits, states = zip(*((key, *output) for key, output in group), strict=True)
            asked = np.array([len(tokenise(missing[key].question)[0]) for key in keys])
            arrays = {
                "logits": np.concatenate(logits).astype(np.float16),
                "states": np.concatenate(states),
                "lengths": np.c_[asked, list(map(len, logits)) - asked],
                "keys": np.array(keys),  # last, since it marks the shard as whole
            }
            make_folder(shard := folder / keys[0])
            for name, array in arrays.items():
                with replacing(shard / f"{name}.npy") as path:
                    np.save(path, array)
    return len(missing)


def _cached(folder: Path) -> dict[str, _Output]:
    return {
        key: output
        for path in sorted(folder.glob("[!.]*/keys.npy"))
        for key, output in zip(np.load(path).tolist(), _Shard.load(path.parent), strict=True)
    }


def _key(example: Example) -> str:
    content = ascii((TOKENISER_VERSION, example.question, example.context))
    return hashlib.sha256(content.encode()).hexdigest()[:32]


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
