"""Word vectors at four bits a number."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from holoqa.arrays import Floats


@dataclass(frozen=True, slots=True)
class QuantisedMatrix:
    """A matrix whose rows are scaled, cut into pairs of numbers, and stored a byte a pair.

    :param codes: Each pair's centroid, ``(n_rows, dim / 2)``.
    :param centroids: ``(256, 2)``
    :param scales: Each row's root mean square, ``(n_rows, 1)``.
    """

    codes: NDArray[np.uint8]
    centroids: Floats
    scales: Floats

    @classmethod
    def fit(cls, matrix: Floats, *, n_samples: int = 200_000, n_iterations: int = 40) -> Self:
        """Quantise ``matrix``, ``(n_rows, dim)``, with centroids found by k-means."""
        scales = np.sqrt(np.square(matrix).mean(axis=1, keepdims=True))
        pairs: Floats = np.reshape(matrix / np.where(scales == 0, 1, scales), (-1, 2))
        generator = np.random.default_rng(0)
        sample = generator.choice(pairs, n_samples)
        # Starting from far-out pairs keeps the few large numbers, which carry much of a norm.
        weights = np.square(sample).sum(axis=1, dtype=np.float64) + 1e-3
        centroids = generator.choice(sample, 256, p=weights / weights.sum())
        for _ in range(n_iterations):
            nearest = _nearest(sample, centroids)
            sums = np.zeros_like(centroids)
            np.add.at(sums, nearest, sample)
            counts = np.bincount(nearest, minlength=256)[:, None]
            np.divide(sums, counts, out=centroids, where=counts > 0)
        return cls(_nearest(pairs, centroids).reshape(len(matrix), -1), centroids, scales)

    @property
    def shape(self) -> tuple[int, int]:
        """``(n_rows, dim)``"""
        return len(self.codes), 2 * self.codes.shape[1]

    def __getitem__(self, rows: Any) -> Floats:
        # Seen as one 64-bit number, a pair is fetched in one step.
        pairs = self.centroids.view(np.int64).ravel().take(self.codes[rows], mode="wrap")
        vectors = pairs.view(np.float32)
        vectors *= self.scales[rows]
        return vectors


def _nearest(pairs: Floats, centroids: Floats) -> NDArray[np.uint8]:
    half_norms = np.square(centroids).sum(axis=1) / 2
    blocks = np.array_split(pairs, len(pairs) // 1024 + 1)
    nearest = [(block @ centroids.T - half_norms).argmax(axis=1) for block in blocks]
    return np.concatenate(nearest).astype(np.uint8)
