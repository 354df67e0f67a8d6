"""The reading networks: two small recurrent readers, and DrQA's Document Reader."""

from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.nn.embedding import TokenInput
from holoqa.nn.layers import (
    AttentionPool,
    BiLSTM,
    Convolution,
    ElementDropout,
    Fusion,
    Mask,
    NoAnswerHead,
    Prediction,
    QuestionFusion,
    Recurrence,
    SequenceDropout,
    attend,
    point,
    to_autocast_dtype,
)
from holoqa.reading.batch import Batch, Side
from holoqa.reading.config import Architecture
from holoqa.reading.model import Model
from holoqa.text.tokens import Labels
from holoqa.vectors.table import PADDING, WordVectors

N_COMMON = 2048  # vector tables begin with their commonest words

N_LAYERS = 3
_CERTAIN = 30.0  # log-odds: this network takes every passage to hold an answer


class Network(nn.Module):
    """A network that marks the answer in a passage."""

    tokens: TokenInput

    def forward(self, batch: Batch) -> Prediction:
        """Read a padded batch of arrays or tensors, on this network's device."""
        batch = as_tensors(batch, next(self.parameters()).device)
        return self.predict(batch, batch.question.words != PADDING, batch.passage.words != PADDING)

    def predict(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        raise NotImplementedError


class PairEncoder(Network):
    """Projects each token, and adds its features and the words of the other text that it is like.

    :param block: The kind of block that then gives a token its context.
    """

    def __init__(
        self, tokens: TokenInput, width: int, dropout: float, block: type[Convolution | Recurrence]
    ) -> None:
        super().__init__()
        self.tokens, self.width = tokens, width
        self.dropout = SequenceDropout(dropout)
        self.project = nn.Linear(tokens.dim, width, bias=False)
        self.project_extras = nn.Linear(tokens.extra_width, width) if tokens.extra_width else None
        self.align = nn.Linear(width, width)
        self.project_aligned = nn.Linear(width, width, bias=False)
        self.input_norm = nn.LayerNorm(width)
        self.encode = block(width, dropout)

    def encode_pair(
        self, batch: Batch, question_mask: Mask, passage_mask: Mask
    ) -> tuple[Tensor, Tensor]:
        """Return the question's and the passage's states, each ``(batch, length, width)``."""
        question, passage = self.embed(batch.question), self.embed(batch.passage)
        affinity = self.align(passage).relu() @ self.align(question).relu().transpose(1, 2)
        # Each side is projected where that is cheap: on the question's few tokens.
        in_question = attend(affinity, self.project_aligned(question), question_mask)
        in_passage = self.project_aligned(attend(affinity.transpose(1, 2), passage, passage_mask))
        return (
            self.encode(self._input(batch.question, question + in_passage), question_mask),
            self.encode(self._input(batch.passage, passage + in_question), passage_mask),
        )

    def embed(self, side: Side) -> Tensor:
        """Return the projected tokens, ``(batch, length, width)``."""
        side = replace(side, vectors=self.dropout(side.vectors))
        return to_autocast_dtype(self.tokens(side, onto=self.project.weight.T))

    def _input(self, side: Side, states: Tensor) -> Tensor:
        if self.project_extras is not None:
            states = states + self.project_extras(self.tokens.extras(side))
        return self.input_norm(states)


class CoattentionReader(PairEncoder):
    """Marks the answer in a passage, and says whether there is one.

    A BiLSTM costs three times as much as a convolution, so the passage gets only one.
    """

    def __init__(self, tokens: TokenInput, width: int, dropout: float) -> None:
        super().__init__(tokens, width, dropout, Convolution)
        offsets = torch.zeros(N_COMMON + 1, width)
        self.tuning = nn.Embedding.from_pretrained(offsets, freeze=False, padding_idx=N_COMMON)
        self.read_question = Recurrence(width, dropout)
        self.pool_question = AttentionPool(width)
        self.fuse_question = QuestionFusion(width, dropout)
        self.read = Recurrence(width, dropout)
        self.fuse_passage = Fusion(width, dropout, summarised=False)
        self.reread_question = Recurrence(width, dropout)
        self.repool_question = AttentionPool(width)
        self.fuse_again = QuestionFusion(width, dropout)
        self.refine = Convolution(width, dropout)
        self.start = nn.Linear(width, width)
        self.end = nn.Linear(2 * width, width)
        self.doubt = NoAnswerHead(width)  # stored weights have this key

    def predict(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question, early = self.encode_pair(batch, question_mask, passage_mask)
        question = self.read_question(question, question_mask)
        memory = self.dropout(question)
        summary = self.pool_question(memory, question_mask)
        middle = self.read(self.fuse_question(early, memory, question_mask, summary), passage_mask)

        question = self.fuse_passage(question, middle, passage_mask)
        question = self.reread_question(question, question_mask)
        memory = self.dropout(question)
        summary = self.repool_question(memory, question_mask)
        late = self.refine(self.fuse_again(middle, memory, question_mask, summary), passage_mask)

        passage, scale = self.dropout(late), self.width**-0.5
        start = point(passage, self.start(summary) * scale, passage_mask)
        answer = attend(start[:, None].to(passage.dtype), passage, None)
        end = point(passage, self.end(torch.cat([summary, answer], dim=-1)) * scale, passage_mask)
        answerable = self.doubt.answerable(start, end, summary, answer)
        states = question, early, middle, late
        return Prediction(start.log_softmax(-1), end.log_softmax(-1), answerable, states)

    def embed(self, side: Side) -> Tensor:
        """Tune the commonest words' vectors after projection, where that takes fewer weights."""
        return super().embed(side) + to_autocast_dtype(self.tuning(side.words.clamp(max=N_COMMON)))


class FusionReader(PairEncoder):
    """Marks the answer in a passage, and says whether there is one."""

    def __init__(self, tokens: TokenInput, width: int, dropout: float) -> None:
        super().__init__(tokens, width, dropout, Recurrence)
        self.encode_question = Recurrence(width, dropout)
        self.pool_question = AttentionPool(width)
        self.fuse_question = Fusion(width, dropout, summarised=True)
        self.read = Recurrence(width, dropout)
        self.fuse_self = Fusion(width, dropout, summarised=False)
        self.pointers = nn.Linear(width, 2 * width)
        self.doubt = NoAnswerHead(width)  # stored weights have this key

    def predict(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question, passage = self.encode_pair(batch, question_mask, passage_mask)
        question = self.dropout(self.encode_question(question, question_mask))
        summary = self.pool_question(question, question_mask)
        passage = self.fuse_question(passage, question, question_mask, summary)
        passage = self.read(passage, passage_mask)
        passage = self.dropout(self.fuse_self(passage, passage, passage_mask))

        queries = (self.pointers(summary) * self.width**-0.5).split([self.width] * 2, dim=-1)
        start, end = (point(passage, query, passage_mask) for query in queries)
        answer = attend(start[:, None].to(passage.dtype), passage, None)
        answerable = self.doubt.answerable(start, end, summary, answer)
        return Prediction(start.log_softmax(-1), end.log_softmax(-1), answerable)


class StackedBiLSTM(nn.Module):
    """BiLSTMs, each reading the one before, with all their outputs side by side."""

    def __init__(self, in_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = ElementDropout(dropout)
        in_widths = [in_width] + [width] * (N_LAYERS - 1)
        self.layers = nn.ModuleList(BiLSTM(in_width, width) for in_width in in_widths)

    def forward(self, states: Tensor, mask: Mask) -> Tensor:
        """``(batch, length, in_width)`` to ``(batch, length, N_LAYERS * width)``."""
        outputs = []
        for layer in self.layers:
            states = layer(self.dropout(states), mask)
            outputs.append(states)
        return self.dropout(torch.cat(outputs, dim=-1))


class DocumentReader(Network):
    """Marks the answer in a passage."""

    def __init__(self, tokens: TokenInput, width: int, dropout: float) -> None:
        super().__init__()
        self.tokens = tokens
        self.input_width = 2 * tokens.dim + tokens.extra_width
        self.dropout = ElementDropout(dropout)
        self.align = nn.Linear(tokens.dim, tokens.dim)
        self.encode_passage = StackedBiLSTM(self.input_width, width, dropout)
        self.encode_question = StackedBiLSTM(tokens.dim, width, dropout)
        self.pool_question = AttentionPool(N_LAYERS * width)
        self.start = nn.Linear(N_LAYERS * width, N_LAYERS * width)
        self.end = nn.Linear(N_LAYERS * width, N_LAYERS * width)

    def predict(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question = self.dropout(to_autocast_dtype(self.tokens(batch.question)))
        passage = self.dropout(to_autocast_dtype(self.tokens(batch.passage)))
        affinity = self.align(passage).relu() @ self.align(question).relu().transpose(1, 2)
        aligned = attend(affinity, question, question_mask)
        passage = torch.cat(
            [passage, to_autocast_dtype(self.tokens.extras(batch.passage)), aligned], dim=-1
        )
        passage = self.encode_passage(passage, passage_mask)
        summary = self.pool_question(self.encode_question(question, question_mask), question_mask)
        start = point(passage, self.start(summary), passage_mask).log_softmax(-1)
        end = point(passage, self.end(summary), passage_mask).log_softmax(-1)
        return Prediction(start, end, _CERTAIN + 0 * start[:, 0])  # export drops a bare constant


_KINDS: dict[str, Callable[[TokenInput, int, float], Network]] = {
    "coattention": CoattentionReader,
    "fusion": FusionReader,
    "drqa": DocumentReader,
}


def build_network(
    architecture: Architecture, labels: Labels, vectors: WordVectors, seed: int = 0
) -> Network:
    """Return an untrained network; ``seed`` alone decides its weights and codebook."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tokens = TokenInput(architecture, labels, vectors, seed)
        return _KINDS[architecture.network](tokens, architecture.width, architecture.dropout)


def stored_network(model: Model, architecture: Architecture | None = None) -> Network:
    """Return the float32 network that ``model`` was exported from.

    :param architecture: In place of the model's own, such as one with another dropout.
    """
    architecture = architecture or model.config.architecture
    network = build_network(architecture, model.annotator.labels, model.vectors)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.weights().items()})
    return network.eval()


def as_tensors[Value](value: Value, device: torch.device | None = None) -> Value:
    """Turn an array, or every array inside a dataclass, into a tensor on ``device``."""
    if is_dataclass(value):
        parts = {name: as_tensors(part, device) for name, part in vars(value).items()}
        return replace(cast(Any, value), **parts)
    if isinstance(value, np.ndarray | torch.Tensor):
        return cast(Value, torch.as_tensor(value).to(device, non_blocking=True))
    return value
