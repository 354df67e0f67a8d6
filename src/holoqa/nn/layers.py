"""Layers that the networks share, and residual blocks with layer normalisation.

A ``mask`` is ``(batch, length)`` and true at real tokens. ``None`` promises that there is no
padding, which keeps an exported graph free of the work that padding needs.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

Mask = Tensor | None

KEY_WIDTH = 64
N_HEADS = 4


@dataclass(frozen=True)
class Prediction:
    """A reading network's output.

    :param start: The log-probability that each token begins the answer, ``(batch, length)``.
    :param end: The same for its last token.
    :param answerable: The log-odds that the passage holds an answer, ``(batch,)``.
    :param states: For distillation, if the network offers them: the question's last states, then
        the passage's early, middle and late ones, each ``(batch, length, width)``.
    """

    start: Tensor
    end: Tensor
    answerable: Tensor
    states: tuple[Tensor, ...] = ()


class BiLSTM(nn.Module):
    """A bidirectional LSTM that ignores padding and still runs on the fused kernels."""

    def __init__(self, in_width: int, out_width: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(in_width, out_width // 2, batch_first=True)
        self.back = nn.LSTM(in_width, out_width // 2, batch_first=True)

    def forward(self, inputs: Tensor, mask: Mask) -> Tensor:
        """``(batch, length, in_width)`` to ``(batch, length, out_width)``."""
        if inputs.is_cuda and torch.is_autocast_enabled("cuda"):
            # Autocast may give cuDNN float16, in which small gradients vanish.
            with torch.autocast("cuda", enabled=False):
                return self(inputs.float(), mask).to(inputs.dtype)
        if mask is None:  # one operator for both directions
            zeros = torch.zeros(2, int(inputs.shape[0]), self.ahead.hidden_size).to(inputs.device)
            weights = (*self.ahead.parameters(), *self.back.parameters())
            return torch.lstm(inputs, (zeros, zeros), weights, True, 1, 0.0, False, True, True)[0]
        rows = torch.arange(mask.numel(), device=mask.device).view_as(mask)
        mirrored = torch.where(mask, 2 * rows[:, :1] + mask.sum(1, keepdim=True) - 1 - rows, rows)

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirrored.flatten()).view_as(states)

        return torch.cat([self.ahead(inputs)[0], reverse(self.back(reverse(inputs))[0])], dim=-1)


class ElementDropout(nn.Dropout):
    """Ordinary dropout. On a CPU, torch's own sampling would take a quarter of DrQA's step."""

    def forward(self, inputs: Tensor) -> Tensor:
        """Any shape to the same."""
        if not self.training or not inputs.is_cpu:
            return super().forward(inputs)
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        draws = generator.random_raw(inputs.numel() // 4 + 1).view(np.uint16)[: inputs.numel()]
        kept = torch.from_numpy((draws >= round(self.p * 2**16)).view(np.uint8))
        return inputs * kept.view_as(inputs).to(inputs.dtype).mul_(1 / (1 - self.p))


class SequenceDropout(nn.Dropout):
    """Dropout with one mask for a whole sequence."""

    def forward(self, inputs: Tensor) -> Tensor:
        """``(batch, length, width)`` to the same."""
        return inputs * super().forward(torch.ones_like(inputs[:, :1])) if self.training else inputs


class AttentionPool(nn.Module):
    """A weighted mean of a sequence, with learned weights."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)

    def forward(self, states: Tensor, mask: Mask) -> Tensor:
        """``(batch, length, width)`` to ``(batch, 1, width)``."""
        return attend(self.score(states).transpose(1, 2), states, mask)


class NoAnswerHead(nn.Sequential):
    """A score for "no answer" that competes with the tokens', from the likeliest answer."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def answerable(self, start: Tensor, end: Tensor, question: Tensor, answer: Tensor) -> Tensor:
        """Return log-odds from ``(batch, length)`` scores and ``(batch, 1, width)`` summaries."""
        no_answer = self(torch.cat([question, answer, question * answer], dim=-1)).view(-1)
        return (start.logsumexp(-1) + end.logsumexp(-1)) / 2 - no_answer


def hide_padding(scores: Tensor, mask: Mask) -> Tensor:
    """Push ``(batch, ..., length)`` scores at padding so low that a softmax ignores them."""
    if mask is None:
        return scores
    bias = torch.where(mask, 0, -1e9).to(scores.dtype)
    return scores + bias.view(len(mask), *[1] * (scores.ndim - 2), -1)


def attend(scores: Tensor, values: Tensor, mask: Mask) -> Tensor:
    """Average ``(..., length, width)`` values by the softmax of ``(..., n, length)`` scores."""
    return hide_padding(scores, mask).softmax(-1) @ values


def attend_with_heads(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Mask, n_heads: int
) -> Tensor:
    """Scaled dot-product attention from ``(batch, n, width)`` to ``(batch, length, width)``."""
    n_rows, width = int(queries.shape[0]), int(queries.shape[2])  # constants, once exported
    queries, keys, values = (
        one.view(n_rows, -1, n_heads, width // n_heads).transpose(1, 2)
        for one in (queries, keys * (width // n_heads) ** -0.5, values)
    )
    found = attend(queries @ keys.transpose(2, 3), values, mask)
    return found.transpose(1, 2).reshape(n_rows, -1, width)


def with_neighbours(states: Tensor, mask: Mask) -> Tensor:
    """Put each ``(batch, length, width)`` state between its neighbours, or zeros at an end."""
    own = states if mask is None else states * mask[..., None]
    before, after = (nn.functional.pad(own, (0, 0, step, -step)) for step in (1, -1))
    return torch.cat([before, own, after], dim=-1)


def point(states: Tensor, query: Tensor, mask: Mask) -> Tensor:
    """Score ``(batch, length, width)`` states against a ``(batch, 1, width)`` query, in float32."""
    return hide_padding((query @ states.transpose(1, 2)).flatten(1).float(), mask)


def to_autocast_dtype(states: Tensor) -> Tensor:
    """Under autocast, keep the residual path in the low precision too: it halves memory traffic."""
    kind = states.device.type
    return states.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else states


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
