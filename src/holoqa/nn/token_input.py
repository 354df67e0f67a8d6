"""The one part in which the paper's arms differ: what a network sees of a token."""

import torch
from torch import Tensor, nn

from holoqa.hrr import SlotCodebook
from holoqa.nn.embedding import HolographicBinding
from holoqa.reading.architecture import Architecture
from holoqa.reading.batch import Side
from holoqa.text.features import FEATURES, FREQUENCY_STEPS
from holoqa.text.tokens import Labels, slot_columns
from holoqa.vectors.table import WordVectors, typical_norm


class TokenInput(nn.Module):
    """Gives each token a vector, and the extra inputs that are not bound into it."""

    tuned_rows: Tensor

    def __init__(
        self, architecture: Architecture, labels: Labels, vectors: WordVectors, seed: int
    ) -> None:
        super().__init__()
        slots = architecture.slot_sizes(labels)
        self.dim = vectors.dim
        self.features = architecture.features
        self.columns = slot_columns(labels, architecture.slots)

        self.binding, self.one_hot_widths = None, list(slots.values())
        if architecture.formula is not None:
            norm = typical_norm(vectors.matrix)
            codebook = SlotCodebook.draw(architecture.formula, slots, self.dim, norm, seed)
            self.binding = HolographicBinding(codebook, learn_fillers=architecture.learn_fillers)
            self.one_hot_widths = []
        self.extra_width = sum(self.one_hot_widths) + len(FEATURES) * (self.features == "inputs")

        # Only the tuned words' offsets are weights, so the optimiser never sees the frozen table.
        self.tuning = None
        if architecture.n_tuned:
            offsets = torch.zeros(1 + architecture.n_tuned, self.dim)
            self.tuning = nn.Embedding.from_pretrained(offsets, freeze=False, padding_idx=0)
            self.register_buffer(
                "tuned_rows", torch.zeros(vectors.matrix.shape[0], dtype=torch.int32)
            )

    def tune(self, words: Tensor) -> None:
        """Choose the words whose vectors learn: the first of ``words``, ``(n_words,)``."""
        if self.tuning is not None:
            chosen = words[: self.tuning.num_embeddings - 1]
            self.tuned_rows[chosen] = torch.arange(1, 1 + len(chosen)).to(self.tuned_rows)

    def forward(self, side: Side, onto: Tensor | None = None) -> Tensor:
        """Return ``(batch, length, dim)`` tokens, or their product with ``onto``, ``(dim, n)``."""
        vectors = side.vectors
        if self.tuning is not None:
            vectors = vectors + self.tuning(self.tuned_rows[side.words])
        if self.binding is not None:
            return self.binding(vectors, self._tags(side), onto)
        return vectors if onto is None else vectors @ onto

    def extras(self, side: Side) -> Tensor:
        """Return the features and one-hot tags, ``(batch, length, extra_width)``."""
        parts = [side.features if self.features == "inputs" else side.features[..., :0]]
        for column, width in enumerate(self.one_hot_widths):
            labels = torch.arange(width, device=side.tags.device)
            parts.append((self._tags(side)[..., column, None] == labels).float())
        return torch.cat(parts, dim=-1) if self.one_hot_widths else parts[0]

    def _tags(self, side: Side) -> Tensor:
        tags = side.tags
        if self.columns != list(range(tags.shape[-1])):
            tags = tags.index_select(-1, tags.new_tensor(self.columns))
        if self.features != "slots":
            return tags
        matches, frequency = side.features.split([3, 1], dim=-1)
        level = (frequency > frequency.new_tensor(FREQUENCY_STEPS)).sum(-1, keepdim=True)
        return torch.cat([tags, matches.long(), level], dim=-1)
