"""The default network: a small recurrent reader that fuses question and passage by attention."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from holoqa.nn.layers import (
    AttentionPool,
    BiLSTM,
    Mask,
    Prediction,
    SequenceDropout,
    attend,
    lowered,
    point,
)
from holoqa.nn.token_input import TokenInput
from holoqa.reading.batch import Batch, Side

KEY_WIDTH = 64


class Recurrence(nn.Module):
    """A BiLSTM on a residual path."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.lstm = BiLSTM(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Mask) -> Tensor:
        """``(batch, length, width)`` to the same."""
        return self.norm(states + self.lstm(self.dropout(states), mask))


class Fusion(nn.Module):
    """Attends to a memory and mixes what it finds into each state, on a residual path."""

    def __init__(self, width: int, dropout: float, *, summarised: bool) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.query = nn.Linear(width, KEY_WIDTH, bias=False)
        self.key = nn.Linear(width, KEY_WIDTH, bias=False)
        self.mix = nn.Linear((4 if summarised else 3) * width, width)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, states: Tensor, memory: Tensor, mask: Mask, summary: Tensor | None = None
    ) -> Tensor:
        """``(batch, length, width)`` to the same; ``mask`` is the memory's."""
        dropped = self.dropout(states)
        scores = self.query(dropped) @ self.key(memory).transpose(1, 2) * KEY_WIDTH**-0.5
        found = attend(scores, memory, mask)
        parts = [dropped, found, dropped * found]
        if summary is not None:
            parts.append(dropped * summary)
        return self.norm(states + self.mix(torch.cat(parts, dim=-1)).relu())


class FusionReader(nn.Module):
    """Marks the answer in a passage, and says whether there is one."""

    def __init__(self, tokens: TokenInput, width: int, dropout: float) -> None:
        super().__init__()
        self.tokens, self.width = tokens, width
        self.dropout = SequenceDropout(dropout)
        self.project = nn.Linear(tokens.dim, width, bias=False)
        self.project_extras = nn.Linear(tokens.extra_width, width) if tokens.extra_width else None
        self.align = nn.Linear(width, width)
        self.project_aligned = nn.Linear(width, width, bias=False)
        self.input_norm = nn.LayerNorm(width)
        self.encode = Recurrence(width, dropout)
        self.encode_question = Recurrence(width, dropout)
        self.pool_question = AttentionPool(width)
        self.fuse_question = Fusion(width, dropout, summarised=True)
        self.read = Recurrence(width, dropout)
        self.fuse_self = Fusion(width, dropout, summarised=False)
        self.pointers = nn.Linear(width, 2 * width)
        self.doubt = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question, passage = self._embed(batch.question), self._embed(batch.passage)
        affinity = self.align(passage).relu() @ self.align(question).relu().transpose(1, 2)
        # Each side is projected where that is cheap: on the question's few tokens.
        in_question = attend(affinity, self.project_aligned(question), question_mask)
        in_passage = self.project_aligned(attend(affinity.transpose(1, 2), passage, passage_mask))
        question = self.encode(self._input(batch.question, question + in_passage), question_mask)
        passage = self.encode(self._input(batch.passage, passage + in_question), passage_mask)

        question = self.dropout(self.encode_question(question, question_mask))
        summary = self.pool_question(question, question_mask)
        passage = self.fuse_question(passage, question, question_mask, summary)
        passage = self.read(passage, passage_mask)
        passage = self.dropout(self.fuse_self(passage, passage, passage_mask))

        queries = (self.pointers(summary) * self.width**-0.5).split([self.width] * 2, dim=-1)
        start, end = (point(passage, query, passage_mask) for query in queries)
        # "No answer" competes with the tokens' scores, from a look at the likeliest answer.
        answer = attend(start[:, None].to(passage.dtype), passage, None)
        doubt = self.doubt(torch.cat([summary, answer, summary * answer], dim=-1)).view(-1)
        answerable = (start.logsumexp(-1) + end.logsumexp(-1)) / 2 - doubt
        return Prediction(start.log_softmax(-1), end.log_softmax(-1), answerable)

    def _embed(self, side: Side) -> Tensor:
        side = replace(side, vectors=self.dropout(side.vectors))
        return lowered(self.tokens(side, onto=self.project.weight.T))

    def _input(self, side: Side, states: Tensor) -> Tensor:
        if self.project_extras is not None:
            states = states + self.project_extras(self.tokens.extras(side))
        return self.input_norm(states)
