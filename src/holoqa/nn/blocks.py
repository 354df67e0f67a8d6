"""The small readers' blocks, each on a residual path with layer normalisation."""

import math

import torch
from torch import Tensor, nn

from holoqa.nn.layers import (
    BiLSTM,
    Mask,
    SequenceDropout,
    attend,
    attend_with_heads,
    with_neighbours,
)

KEY_WIDTH = 64
N_HEADS = 4


class Recurrence(nn.Module):
    """A BiLSTM."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.lstm = BiLSTM(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Mask) -> Tensor:
        """``(batch, length, width)`` to the same."""
        return self.norm(states + self.lstm(self.dropout(states), mask))


class Fusion(nn.Module):
    """Attends to a memory and mixes what it finds into each state."""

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


class Convolution(nn.Module):
    """A feed-forward layer that also sees each token's two neighbours."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.gather = nn.Linear(3 * width, width)  # as a product, it runs on the int8 kernels
        self.mix = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Mask) -> Tensor:
        """``(batch, length, width)`` to the same."""
        around = with_neighbours(self.dropout(states), mask)
        return self.norm(states + self.mix(self.gather(around).relu()))


class QuestionFusion(nn.Module):
    """Attends to the question with several heads, and mixes that and its summary in."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.n_heads = math.gcd(width, N_HEADS)
        self.dropout = SequenceDropout(dropout)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width)
        self.mix = nn.Linear(4 * width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, question: Tensor, mask: Mask, summary: Tensor) -> Tensor:
        """``(batch, length, width)`` to the same; ``mask`` is the question's."""
        own = self.dropout(states)
        keys, values = self.key(question), self.value(question)
        found = attend_with_heads(self.query(own), keys, values, mask, self.n_heads)
        parts = torch.cat([own, found, own * found, own * summary], dim=-1)
        return self.norm(states + self.mix(parts).relu())
