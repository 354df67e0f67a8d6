"""Look inside a model's compressed tokens."""

from dataclasses import dataclass

import numpy as np

from holoqa.arrays import Floats
from holoqa.errors import HoloQAError
from holoqa.hrr import Codebook, SlotCodebook
from holoqa.reading.model import Model
from holoqa.text.checks import check_context
from holoqa.text.tokens import slot_columns
from holoqa.vectors.table import N_RESERVED, UNKNOWN

_CHUNK = 256  # tokens compared with the whole vocabulary at a time


@dataclass(frozen=True, slots=True)
class TokenView:
    """One token, before and after compression.

    :param known: Whether the word has a vector.
    :param tags: The annotator's label for each slot that the model binds.
    :param unbound: What unbinding gives back for ``word`` and each slot; "" for nothing.
    """

    text: str
    start: int
    end: int
    known: bool
    tags: dict[str, str]
    unbound: dict[str, str]


def inspect_tokens(model: Model, text: str) -> list[TokenView]:
    """Compress each token of ``text`` as ``model`` does, then unbind and clean up every slot."""
    check_context(text)
    codebook, labels = _stored_codebook(model), model.annotator.labels
    slots = model.config.architecture.slots
    (tokens,) = model.annotator.annotate([text])
    rows = model.vectors.rows(tokens.words)
    tags = np.zeros((len(rows), len(codebook.slots)), np.int64)
    tags[:, : len(slots)] = tokens.tags[:, slot_columns(labels, slots)]
    compressed = codebook.compose(model.vectors.matrix[rows], tags)

    unbound, recovered = {"word": [""]}, np.zeros_like(tags)

    def rest() -> Floats:
        """Learned fillers are not orthogonal, so take away those that have been recovered."""
        return compressed - codebook.compose(np.zeros_like(compressed), recovered)

    for column, slot in 2 * list(enumerate(slots)):  # the second round mends the first's mistakes
        recovered[:, column] = 0
        fillers = Codebook(labels[slot][1:], codebook.fillers_of(slot)[1:])
        unbound[slot] = _clean_up(fillers, codebook.recover(rest(), slot))
        recovered[:, column] = list(map(labels[slot].index, unbound[slot]))
    vocabulary = Codebook(model.vectors.words, model.vectors.matrix[N_RESERVED:])
    unbound["word"] = _clean_up(vocabulary, codebook.recover(rest()))
    return [
        TokenView(
            text=text[start:end],
            start=start,
            end=end,
            known=bool(rows[index] != UNKNOWN),
            tags={
                slot: labels[slot][tags.item(index, column)] for column, slot in enumerate(slots)
            },
            unbound={slot: names[index] for slot, names in unbound.items()},
        )
        for index, (start, end) in enumerate(
            zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
        )
    ]


def _stored_codebook(model: Model) -> SlotCodebook:
    architecture, weights = model.config.architecture, model.weights()
    if architecture.formula is None:
        raise HoloQAError(f"the model in {model.folder} does not compress its tokens")
    arrays = (weights[f"tokens.binding.{name}"] for name in ("frame", "roles", "fillers"))
    return SlotCodebook(
        architecture.formula, architecture.slot_sizes(model.annotator.labels), *arrays
    )


def _clean_up(entries: Codebook, noisy: Floats) -> list[str]:
    """Name each of ``(n_tokens, dim)`` vectors, or give "" where chance could explain the match."""
    if not len(entries):
        return [""] * len(noisy)
    # Unrelated cosines have a deviation of dim ** -0.5; the best of n is seldom above this.
    chance = ((2 * np.log(len(entries)) + 6) / noisy.shape[1]) ** 0.5
    return [
        entries.names[cosines.argmax()] if cosines.max() > chance else ""
        for first in range(0, len(noisy), _CHUNK)
        for cosines in entries.similarities(noisy[first : first + _CHUNK])
    ]
