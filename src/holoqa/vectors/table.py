"""A vocabulary with a vector for each word, in float32 or at four bits a number."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from holoqa.arrays import Floats, Ints
from holoqa.storage import replacing

PADDING, UNKNOWN = 0, 1
N_RESERVED = 2
"""The rows before the first word. Both are zero vectors."""

FILE_NAME = "vectors.safetensors"
BUNDLED = Path(__file__).parents[1] / "bundled"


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


@dataclass(frozen=True, slots=True)
class Lookup:
    """A text's words in ``table``.

    :param rows: ``(n_words,)``
    :param vectors: ``(n_words, dim)``, unless the text is too long to keep them.
    """

    table: WordVectors
    rows: Ints
    vectors: Floats | None


class WordVectors:
    """Word vectors, looked up by row.

    :param name: Where they come from; results quote it.
    :param words: The vocabulary, without repeats.
    :param matrix: ``(N_RESERVED + n_words, dim)``
    :param cased: Whether to look for a word as written before trying it in lower case.
    """

    def __init__(
        self, name: str, words: Sequence[str], matrix: Floats | QuantisedMatrix, *, cased: bool
    ) -> None:
        self.name = name
        self.words = words
        self.matrix = matrix
        self.cased = cased
        self._rows = dict(zip(words, range(N_RESERVED, matrix.shape[0]), strict=True))

    @classmethod
    def of(cls, name: str, words: Sequence[str], vectors: Floats) -> Self:
        """Make a table from ``vectors``, ``(n_words, dim)``, adding the reserved rows."""
        matrix = np.pad(vectors.astype(np.float32, copy=False), ((N_RESERVED, 0), (0, 0)))
        return cls(name, words, matrix, cased=any(word != word.lower() for word in words))

    @property
    def dim(self) -> int:
        """The length of a vector."""
        return self.matrix.shape[1]

    def rows(self, words: Sequence[str], lowered: Sequence[str] = ()) -> Ints:
        """Return each word's row, or ``UNKNOWN``, ``(n_words,)``.

        :param lowered: The words in lower case, if the caller has them already.
        """
        rows = map(self._rows.get, lowered or map(str.lower, words), repeat(UNKNOWN))
        if self.cased:
            rows = map(self._rows.get, words, rows, strict=True)
        return np.fromiter(rows, np.int64, len(words))

    def save(self, folder: Path) -> None:
        """Write the table into ``folder``."""
        matrix = self.matrix
        arrays = asdict(matrix) if isinstance(matrix, QuantisedMatrix) else {"matrix": matrix}
        arrays["words"] = np.frombuffer(
            json.dumps(list(self.words), separators=(",", ":")).encode(), "B"
        )
        about = json.dumps({"name": self.name, "cased": self.cased})
        with replacing(folder / FILE_NAME) as path:
            save_file(arrays, path, {"about": about})

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the table that :meth:`save` wrote into ``folder``."""
        with safe_open(folder / FILE_NAME, "np") as file:
            about = json.loads(file.metadata()["about"])
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        words = json.loads(arrays.pop("words").tobytes())
        matrix = arrays["matrix"] if "matrix" in arrays else QuantisedMatrix(**arrays)
        return cls(about["name"], words, matrix, cased=about["cased"])


@cache
def bundled_vectors() -> WordVectors:
    """The table that ships with holoqa. Stored models rely on it, so it never changes."""
    return WordVectors.load(BUNDLED)


def typical_norm(matrix: Floats | QuantisedMatrix) -> float:
    """Return the median norm of the first 20,000 rows, the commonest words, leaving out zeros."""
    norms = np.linalg.norm(matrix[:20_000], axis=1)
    return float(np.median(norms[norms > 0])) if norms.any() else 1.0
