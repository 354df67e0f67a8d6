"""Codebooks: the clean-up memory, and the roles and fillers that compose a token by a formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
from array_api_compat import array_namespace, device

from holoqa.errors import HoloQAError
from holoqa.hrr import algebra
from holoqa.hrr.algebra import Array, circulant, directions, random_vectors, unbind, unitary


class Codebook:
    """Named vectors.

    :param names: One for each row of ``vectors``.
    :param vectors: ``(n_names, dim)``
    """

    def __init__(self, names: Sequence[str], vectors: Array) -> None:
        if vectors.ndim != 2 or len(names) != len(vectors):
            raise HoloQAError(f"{len(names)} names do not fit vectors of {tuple(vectors.shape)}")
        self.names = list(names)
        self.vectors = vectors
        self._rows = {name: row for row, name in enumerate(self.names)}
        self._directions = directions(vectors)

    @classmethod
    def random(cls, names: Sequence[str], dim: int, *, unitary: bool = True, seed: int = 0) -> Self:
        """Draw one NumPy vector for each name, unitary or Gaussian."""
        vectors = algebra.random_vectors(len(names), dim, np.random.default_rng(seed))
        return cls(names, algebra.unitary(vectors) if unitary else vectors)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, name: str) -> Array:
        return self.vectors[self._rows[name]]

    def similarities(self, noisy: Array) -> Array:
        """Return the cosines of ``(..., dim)`` vectors with every entry, ``(..., n_names)``."""
        return array_namespace(noisy).matmul(directions(noisy), self._directions.T)

    def nearest(self, noisy: Array) -> Array:
        """Return the row of the closest entry, ``(...)``, for vectors ``(..., dim)``."""
        return array_namespace(noisy).argmax(self.similarities(noisy), axis=-1)

    def cleanup(self, noisy: Array) -> Any:
        """Return the name closest to a ``(dim,)`` vector, or nested lists for ``(..., dim)``."""
        return np.array(self.names, object)[np.array(self.nearest(noisy).tolist()), ...].tolist()


@dataclass(frozen=True, kw_only=True)
class Formula:
    """The four ways in which the paper's formula and the corrected one differ.

    :param unitary: Roles and fillers have flat spectra, not Gaussian elements.
    :param balanced: A filler has half the norm of a typical word vector, not norm 1.
    :param frame: One frame vector is added to every token.
    :param average: The sum is divided by its number of terms.
    """

    unitary: bool = True
    balanced: bool = True
    frame: bool = False
    average: bool = False


CORRECTED = Formula()
PAPER = Formula(unitary=False, balanced=False, frame=True, average=True)


@dataclass(frozen=True)
class SlotCodebook:
    """The vectors that a formula needs, as NumPy arrays or torch tensors.

    :param slots: Each slot's number of labels. Label 0 leaves the slot empty.
    :param frame: ``(dim,)``
    :param roles: The word's role, then each slot's, ``(1 + n_slots, dim)``.
    :param fillers: Every slot's labels, one slot after another, ``(n_labels, dim)``.
    """

    formula: Formula
    slots: Mapping[str, int]
    frame: Array
    roles: Array
    fillers: Array

    @classmethod
    def draw(
        cls, formula: Formula, slots: Mapping[str, int], dim: int, word_norm: float, seed: int = 0
    ) -> Self:
        """Draw a NumPy codebook for ``dim``-long word vectors of typical norm ``word_norm``."""
        n_roles = 1 + len(slots)
        drawn = random_vectors(1 + n_roles + sum(slots.values()), dim, np.random.default_rng(seed))
        frame, roles, fillers = np.split(
            unitary(drawn) if formula.unitary else drawn, [1, 1 + n_roles]
        )
        if formula.balanced:
            fillers *= word_norm / 2
        codebook = cls(formula, dict(slots), frame[0], roles, fillers)
        for slot in slots:
            codebook.fillers_of(slot)[0] = 0
        return codebook

    def fillers_of(self, slot: str) -> Array:
        """Return one slot's fillers, ``(n_labels, dim)``."""
        first = self._firsts()[list(self.slots).index(slot)]
        return self.fillers[first : first + self.slots[slot]]

    def compose(
        self,
        vectors: Array,
        tags: Array,
        onto: Array | None = None,
        look_up: Callable[[Array, Array], Array] = lambda rows, table: table[rows],
    ) -> Array:
        """Compress tokens. Binding is linear: one matrix for words, one table row for each label.

        :param vectors: Word vectors, ``(..., dim)``.
        :param tags: A label for each slot, ``(..., n_slots)``.
        :param onto: A ``(dim, width)`` projection of the result, folded in at no cost per token.
        :param look_up: Fetches rows of a table, for libraries with a better way than indexing.
        :returns: ``(..., dim)``, or ``(..., width)``.
        """
        xp = array_namespace(vectors)

        def project(rows: Array) -> Array:
            return rows if onto is None else rows @ onto

        tokens = vectors @ project(circulant(self.roles[0]))
        if self.slots:
            # Gradients of the look-up add up in the table's type, so autocast must not lower it.
            table = xp.astype(project(self._bound_fillers()), self.fillers.dtype)
            rows = tags + xp.asarray(self._firsts(), device=device(tags))
            tokens = tokens + xp.sum(look_up(rows, table), axis=-2)
        if self.formula.frame:
            tokens = tokens + project(self.frame)
        return tokens / self._n_terms(tags) if self.formula.average else tokens

    def recover(self, tokens: Array, slot: str | None = None) -> Array:
        """Unbind a noisy copy of one slot's filler, or of the word, from ``(..., dim)`` tokens."""
        return unbind(tokens, self.roles[0 if slot is None else 1 + list(self.slots).index(slot)])

    def _firsts(self) -> list[int]:
        return [0, *accumulate(self.slots.values())][:-1]

    def _bound_fillers(self) -> Array:
        xp = array_namespace(self.fillers)
        parts = []
        for index, slot in enumerate(self.slots, 1):
            bound = self.fillers_of(slot) @ circulant(self.roles[index])
            parts += [xp.zeros_like(bound[:1]), bound[1:]]  # an empty slot never learns a filler
        return xp.concat(parts)

    def _n_terms(self, tags: Array) -> Array:
        xp = array_namespace(tags)
        filled = xp.sum(xp.astype(tags > 0, self.fillers.dtype), axis=-1, keepdims=True)
        return filled + 1 + int(self.formula.frame)
