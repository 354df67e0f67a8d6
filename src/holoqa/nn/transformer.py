"""The verifier's network: a BERT encoder whose input has slots bound into it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.hrr import CORRECTED, SlotCodebook
from holoqa.nn.embedding import HolographicBinding
from holoqa.nn.layers import attend, hide_padding
from holoqa.reading.encoding import N_POSITIONS

HEAD_WIDTH = 32
EPSILON = 1e-12


@dataclass(frozen=True)
class PieceBatch:
    """Encodings, padded on the right with piece 0, as arrays or tensors.

    :param pieces: ``(batch, length)``
    :param labels: ``(batch, length, 1 + n_slots)``
    :param is_first: Whether a piece begins a token of the excerpt, ``(batch, length)``.
    """

    pieces: Any
    labels: Any
    is_first: Any


@dataclass(frozen=True)
class VerifierOutput:
    """What the verifier makes of a batch.

    :param start: The log-probability that each piece's token begins the answer,
        ``(batch, length)``.
    :param end: The same for its last token.
    :param answerable: The log-odds that the excerpt answers the question, ``(batch,)``.
    :param relevance: A re-ranker's score, ``(batch,)``.
    """

    start: Tensor
    end: Tensor
    answerable: Tensor
    relevance: Tensor


class EncoderLayer(nn.Module):
    """Self-attention and a feed-forward layer, each followed by layer normalisation."""

    def __init__(self, width: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, EPSILON)
        self.expand = nn.Linear(width, inner_width)
        self.contract = nn.Linear(inner_width, width)
        self.output_norm = nn.LayerNorm(width, EPSILON)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """``(batch, length, width)`` to the same; ``mask`` is ``(batch, length)``."""
        heads = self.project(states).unflatten(-1, (3, -1, HEAD_WIDTH)).transpose(1, 3)
        queries, keys, values = heads.unbind(2)
        if states.is_cpu:  # where the fused kernel's gradient is several times slower
            found = attend(queries @ keys.mT * HEAD_WIDTH**-0.5, values, mask)
        else:
            attention = nn.functional.scaled_dot_product_attention
            found = attention(queries, keys, values, mask[:, None, None])
        found = self.merge(found.transpose(1, 2).flatten(2))
        states = self.attention_norm(states + self.dropout(found))
        inner = nn.functional.gelu(self.expand(states))
        return self.output_norm(states + self.dropout(self.contract(inner)))


class VerifierNetwork(nn.Module):
    """Marks the answer in an excerpt, says whether there is one, and scores its relevance.

    :param slots: Each slot's number of labels.
    """

    def __init__(
        self,
        *,
        n_pieces: int,
        width: int,
        inner_width: int,
        n_layers: int,
        slots: Mapping[str, int],
        dropout: float = 0,
    ) -> None:
        super().__init__()
        self.pieces = nn.Embedding.from_pretrained(torch.zeros(n_pieces, width))
        self.positions = nn.Embedding(N_POSITIONS, width)
        self.sides = nn.Embedding(2, width)
        # With no fillers yet, and the identity for the word's role, the encoder starts as it was.
        codebook = SlotCodebook.draw(CORRECTED, slots, width, word_norm=0)
        codebook.roles[0] = np.eye(width)[0]
        self.binding = HolographicBinding(codebook, learn_fillers=True)
        self.input_norm = nn.LayerNorm(width, EPSILON)
        self.layers = nn.ModuleList(
            EncoderLayer(width, inner_width, dropout) for _ in range(n_layers)
        )
        self.pointers = nn.Linear(width, 2)
        self.pool = nn.Linear(width, width)
        self.relevance = nn.Linear(width, 1)
        self.no_answer = nn.Linear(width, 1)

    @classmethod
    def of(cls, state: Mapping[str, Tensor], slots: Mapping[str, int], dropout: float = 0) -> Self:
        """Build the network that has these weights; any that are absent stay as initialised."""
        n_pieces, width = state["pieces.weight"].shape
        network = cls(
            n_pieces=n_pieces,
            width=width,
            inner_width=len(state["layers.0.expand.bias"]),
            n_layers=sum(name.endswith("expand.bias") for name in state),
            slots=slots,
            dropout=dropout,
        )
        network.load_state_dict(network.state_dict() | dict(state))
        return network

    def forward(self, batch: PieceBatch) -> VerifierOutput:
        """Read a batch of tensors."""
        pieces, labels = batch.pieces.long(), batch.labels.long()
        states = self.binding(self.pieces(pieces), labels[..., 1:]) + self.sides(labels[..., 0])
        states = self.input_norm(states + self.positions.weight[: pieces.shape[1]])
        mask = pieces != 0
        for layer in self.layers:
            states = layer(states, mask)
        with torch.autocast(states.device.type, enabled=False):
            states = states.float()
            scores = hide_padding(self.pointers(states).mT, batch.is_first)
            answerable = scores.logsumexp(-1).mean(1) - self.no_answer(states[:, 0])[:, 0]
            relevance = self.relevance(self.pool(states[:, 0]).tanh())[:, 0]
        start, end = scores.log_softmax(-1).unbind(1)
        return VerifierOutput(start, end, answerable, relevance)
