"""The verifier's training data: encoded excerpts, their batches, losses and scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.arrays import Floats, Ints
from holoqa.nn.networks import as_tensors
from holoqa.nn.transformer import PieceBatch, VerifierNetwork, VerifierOutput
from holoqa.reading.encoding import Encoding
from holoqa.training.distributed import SINGLE_PROCESS, Hardware, ProcessGroup
from holoqa.training.presets import Schedule

_LENGTH_MULTIPLE = 8
_RELEVANCE_WEIGHT = 0.03  # a re-ranker's scores run from about -11 to 11


@dataclass(frozen=True, slots=True)
class Target:
    """What the verifier should make of an excerpt.

    :param spans: The first and last token of each right answer, with its share of the loss.
    :param answerable: The chance that the excerpt answers the question.
    """

    spans: Sequence[tuple[int, int, float]]
    answerable: float


@dataclass(frozen=True)
class ExcerptBatch:
    """One process's part of a step, as arrays or tensors.

    :param pointers: Each piece's weight as a start and as an end, ``(batch, length, 2)``.
    :param answerable: ``(batch,)``
    :param relevance: ``(batch,)``
    """

    inputs: PieceBatch
    pointers: Any
    answerable: Any
    relevance: Any
    weight: float


@dataclass(frozen=True)
class ExcerptDataset:
    """Encodings with their targets. The first four arrays hold all pieces end to end."""

    pieces: np.ndarray
    labels: np.ndarray
    is_first: np.ndarray
    pointers: np.ndarray
    lengths: Ints
    answerable: Floats
    relevance: Floats

    @classmethod
    def of(cls, pairs: Iterable[tuple[Encoding, Target]]) -> Self:
        """Gather at least one encoding."""
        return cls.joined([cls._one(*pair) for pair in pairs])

    @classmethod
    def _one(cls, encoding: Encoding, target: Target) -> Self:
        length = len(encoding.pieces)
        is_first, pointers = np.zeros(length, bool), np.zeros((length, 2), np.float16)
        is_first[encoding.firsts] = True
        for first, last, share in target.spans:
            pointers[encoding.firsts[first], 0] += share
            pointers[encoding.firsts[last], 1] += share
        inputs = encoding.pieces.astype(np.int32), encoding.labels.astype(np.uint8), is_first
        scores = np.array([[target.answerable], [0]], np.float32)
        return cls(*inputs, pointers, np.array([length]), *scores)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put datasets end to end."""
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def _ends(self) -> Ints:
        return self.lengths.cumsum()

    def batch(self, rows: Ints, weight: float = 1) -> ExcerptBatch:
        """Collate some of the excerpts."""
        lengths = self.lengths[rows, None]
        steps = np.arange(-(-lengths.max() // _LENGTH_MULTIPLE) * _LENGTH_MULTIPLE)
        is_real = steps < lengths
        # Padding repeats the first piece's row, which is all zeros but for the piece itself.
        places = self._ends[rows, None] - lengths + steps * is_real
        pieces, labels, is_first, pointers = (
            array.take(places, axis=0)
            for array in (self.pieces, self.labels, self.is_first, self.pointers)
        )
        inputs = PieceBatch(pieces * is_real, labels, is_first)
        return ExcerptBatch(inputs, pointers, self.answerable[rows], self.relevance[rows], weight)

    def read_by(
        self, network: VerifierNetwork, hardware: Hardware
    ) -> Iterator[tuple[Ints, ExcerptBatch, VerifierOutput]]:
        """Yield the rows of each batch, the batch as tensors, and the network's output."""
        size = 32 if hardware.device.type == "cpu" else 2048
        network.to(hardware.device).eval()
        for rows in np.array_split(self.lengths.argsort(kind="stable"), -(-len(self) // size)):
            batch = as_tensors(self.batch(rows), hardware.device)
            with torch.no_grad(), hardware.autocast():
                output = network(batch.inputs)
            yield rows, batch, output

    def ranked_by(self, network: VerifierNetwork, hardware: Hardware) -> Self:
        """Return this with the relevance that ``network`` gives each excerpt as its target."""
        relevance = np.empty(len(self), np.float32)
        for rows, _, output in self.read_by(network, hardware):
            relevance[rows] = output.relevance.cpu().numpy()
        return replace(self, relevance=relevance)

    def scores(self, network: VerifierNetwork, hardware: Hardware) -> dict[str, float]:
        """Return F1 and exact match over tokens, with refusal as the answer where there is none."""
        totals = np.zeros(2)
        for _, batch, output in self.read_by(network, hardware):
            is_first = batch.inputs.is_first
            given = (
                _best_span(output.start, output.end, is_first) & (output.answerable > 0)[:, None]
            )
            start, end = batch.pointers.float().log().unbind(-1)
            wanted = _best_span(start, end, is_first)
            wanted &= (batch.answerable > 0.5)[:, None]
            sizes = given.sum(1) + wanted.sum(1)
            f1 = torch.where(sizes > 0, 2 * (given & wanted).sum(1) / sizes, 1)
            totals += f1.sum().item(), (f1 == 1).sum().item()
        return dict(zip(("f1", "exact_match"), (100 * totals / len(self)).tolist(), strict=True))


def _best_span(start: Tensor, end: Tensor, is_first: Tensor) -> Tensor:
    """Mark the tokens of the likeliest span. All are ``(batch, length)``."""
    best_start, firsts = start.cummax(1)
    last = (best_start + end).argmax(1, keepdim=True)
    steps = torch.arange(start.shape[1], device=start.device)
    return (steps >= firsts.gather(1, last)) & (steps <= last) & is_first


class ExcerptSampler:
    """Cuts each epoch into batches of excerpts of similar length, anew every time."""

    def __init__(
        self, data: ExcerptDataset, schedule: Schedule, group: ProcessGroup = SINGLE_PROCESS
    ) -> None:
        self._data, self._seed, self._group = data, schedule.seed, group
        self.steps_per_epoch = -(-len(data) // schedule.batch_size)
        self._epoch = lru_cache(1)(self._plan)

    def batch(self, step: int) -> ExcerptBatch:
        """Return the batch of one step, counted from the start of training."""
        epoch, position = divmod(step, self.steps_per_epoch)
        return self._data.batch(*self._group.share(self._epoch(epoch)[position]))

    def _plan(self, epoch: int) -> list[Ints]:
        generator = np.random.default_rng((self._seed, epoch))
        rows = generator.permutation(len(self._data))
        rows = rows[np.argsort((self._data.lengths[rows] - 1) // _LENGTH_MULTIPLE, kind="stable")]
        batches = np.array_split(rows, self.steps_per_epoch)
        return [batches[index] for index in generator.permutation(len(batches))]


class VerifierLoss(nn.Module):
    """Cross-entropy with the span's and the answerability's targets, and a fit to the relevance."""

    def forward(self, output: VerifierOutput, batch: ExcerptBatch, progress: float) -> Tensor:
        span = -(torch.stack([output.start, output.end], dim=-1) * batch.pointers).sum() / 2
        answerable = nn.functional.binary_cross_entropy_with_logits(
            output.answerable, batch.answerable, reduction="sum"
        )
        relevance = nn.functional.huber_loss(output.relevance, batch.relevance, "sum", delta=2)
        return span + answerable + _RELEVANCE_WEIGHT * relevance
