"""Embedding layers: holographically compressed tokens, and a reading network's input."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from holoqa.arrays import Floats
from holoqa.errors import HoloQAError
from holoqa.hrr import CORRECTED, Formula, SlotCodebook
from holoqa.reading.batch import Side
from holoqa.reading.config import Architecture
from holoqa.text.features import FEATURES, FREQUENCY_STEPS
from holoqa.text.tokens import Labels, slot_columns
from holoqa.vectors.table import WordVectors, typical_norm


class HolographicBinding(nn.Module):
    """Binds word vectors and their tags into tokens of the same width.

    :param codebook: The NumPy vectors to start from; they become this layer's state.
    :param learn_fillers: Whether the labels' vectors are trained. Roles never are.
    """

    frame: Tensor
    roles: Tensor

    def __init__(self, codebook: SlotCodebook, *, learn_fillers: bool = False) -> None:
        super().__init__()
        self.formula, self.slots = codebook.formula, codebook.slots
        self.register_buffer("frame", torch.tensor(codebook.frame))
        self.register_buffer("roles", torch.tensor(codebook.roles))
        self.fillers = nn.Parameter(torch.tensor(codebook.fillers), requires_grad=learn_fillers)

    @property
    def codebook(self) -> SlotCodebook:
        """The layer's current vectors."""
        return SlotCodebook(self.formula, self.slots, self.frame, self.roles, self.fillers)

    def forward(self, vectors: Tensor, tags: Tensor, onto: Tensor | None = None) -> Tensor:
        """See :meth:`holoqa.hrr.SlotCodebook.compose`."""
        # Indexing would add up its gradients in an order that varies from run to run.
        return self.codebook.compose(vectors, tags, onto, look_up=nn.functional.embedding)


class HolographicEmbedding(nn.Module):
    """An embedding layer whose vectors hold a word and any number of named slots.

    :param vectors: Word vectors, ``(n_words, dim)``; they are copied.
    :param slots: Each slot's number of labels, counting label 0, which leaves the slot empty.
    :param formula: ``holoqa.hrr.CORRECTED``, ``holoqa.hrr.PAPER``, or a mixture of the two.
    :param padding_idx: The word that gives zeros whatever its slots hold, if any.
    :param freeze: Whether the word vectors stay as they are in training.
    :param learn_fillers: Whether the labels' vectors are trained.
    :param seed: Chooses the codebook. The global random state is neither read nor changed.
    """

    def __init__(
        self,
        vectors: Tensor | Floats,
        slots: Mapping[str, int],
        *,
        formula: Formula = CORRECTED,
        padding_idx: int | None = 0,
        freeze: bool = True,
        learn_fillers: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__()
        table = torch.as_tensor(vectors).detach().to(torch.float32, copy=True)
        if table.ndim != 2 or min(slots.values(), default=1) < 1:
            raise HoloQAError(
                "expected vectors of shape (n_words, dim) and at least one label in each slot, "
                f"got {tuple(table.shape)} and {dict(slots)}"
            )
        norm = typical_norm(table.cpu().numpy())
        codebook = SlotCodebook.draw(formula, slots, table.shape[1], norm, seed)
        self.words = nn.Embedding.from_pretrained(table, freeze=freeze, padding_idx=padding_idx)
        self.binding = HolographicBinding(codebook, learn_fillers=learn_fillers).to(table.device)

    def forward(self, words: Tensor, /, **labels: Tensor) -> Tensor:
        """Compose ``(..., dim)`` tokens from word indices and each slot's labels, all ``(...)``."""
        slots = self.binding.slots
        if labels.keys() != slots.keys():
            raise HoloQAError(f"expected labels for the slots {list(slots)}, got {list(labels)}")
        tags = words.new_empty((*words.shape, len(slots)))
        for column, (slot, n_labels) in enumerate(slots.items()):
            if ((labels[slot] < 0) | (labels[slot] >= n_labels)).any():
                raise HoloQAError(f"labels of the slot {slot!r} must be from 0 to {n_labels - 1}")
            tags[..., column] = labels[slot]
        tokens = self.binding(self.words(words), tags)
        if self.words.padding_idx is None:
            return tokens
        return tokens.masked_fill((words == self.words.padding_idx)[..., None], 0)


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
