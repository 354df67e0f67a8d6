"""A vocabulary with a vector for each word."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from holoqa.arrays import Floats, Ints
from holoqa.storage import replacing
from holoqa.vectors.quantised import QuantisedMatrix

PADDING, UNKNOWN = 0, 1
N_RESERVED = 2
"""The rows before the first word. Both are zero vectors."""

FILE_NAME = "vectors.safetensors"
BUNDLED = Path(__file__).parents[1] / "bundled"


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
