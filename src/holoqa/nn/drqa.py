"""DrQA's Document Reader (Chen et al., 2017), the network that the paper modifies."""

import torch
from torch import Tensor, nn

from holoqa.nn.layers import (
    AttentionPool,
    BiLSTM,
    ElementDropout,
    Mask,
    Prediction,
    attend,
    lowered,
    point,
)
from holoqa.nn.token_input import TokenInput
from holoqa.reading.batch import Batch

N_LAYERS = 3
_CERTAIN = 30.0  # log-odds: this network takes every passage to hold an answer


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


class DocumentReader(nn.Module):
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

    def forward(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question = self.dropout(lowered(self.tokens(batch.question)))
        passage = self.dropout(lowered(self.tokens(batch.passage)))
        affinity = self.align(passage).relu() @ self.align(question).relu().transpose(1, 2)
        aligned = attend(affinity, question, question_mask)
        passage = torch.cat([passage, lowered(self.tokens.extras(batch.passage)), aligned], dim=-1)
        passage = self.encode_passage(passage, passage_mask)
        summary = self.pool_question(self.encode_question(question, question_mask), question_mask)
        start = point(passage, self.start(summary), passage_mask).log_softmax(-1)
        end = point(passage, self.end(summary), passage_mask).log_softmax(-1)
        return Prediction(start, end, _CERTAIN + 0 * start[:, 0])  # export drops a bare constant
