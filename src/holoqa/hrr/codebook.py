"""Clean-up memory: the named vector that a noisy one stands for."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from array_api_compat import array_namespace

from holoqa.errors import HoloQAError
from holoqa.hrr import algebra
from holoqa.hrr.algebra import Array, directions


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
