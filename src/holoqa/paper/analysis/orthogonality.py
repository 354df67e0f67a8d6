"""Are compressed tokens nearly orthogonal, and were the word vectors so already?"""

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.hrr import CORRECTED, PAPER
from holoqa.hrr.algebra import directions
from holoqa.paper.lexicon import Lexicon
from holoqa.paper.records import Record

THRESHOLD = 0.25
_N_PAIRS = 100_000
_N_CODEBOOKS = 3
_EDGES = np.linspace(-1, 1, 101)


def orthogonality(entries: Lexicon) -> Record:
    """Measure the cosines of the same random pairs before and after compression."""
    pairs = sample_pairs(len(entries), _N_PAIRS)
    spaces = {"Uncompressed": _summary([_cosines(entries.vectors(), pairs)])}
    for name, formula in (("The paper's formula", PAPER), ("The corrected formula", CORRECTED)):
        draws = (entries.compressed(formula, seed) for seed in range(_N_CODEBOOKS))
        spaces[name] = _summary([_cosines(tokens, pairs) for tokens in draws])
    return {
        "pairs": _N_PAIRS,
        "codebooks": _N_CODEBOOKS,
        "edges": _EDGES.tolist(),
        "spaces": spaces,
    }


def sample_pairs(n_entries: int, n_pairs: int) -> Ints:
    """Draw ``(n_pairs, 2)`` indices uniformly, never pairing an entry with itself."""
    generator = np.random.default_rng(0)
    first = generator.integers(n_entries, size=n_pairs)
    return np.c_[first, (first + generator.integers(1, n_entries, n_pairs)) % n_entries]


def _cosines(vectors: Floats, pairs: Ints) -> Floats:
    unit = directions(vectors)
    chunks = np.array_split(pairs, len(pairs) // 1000 + 1)
    return np.concatenate([np.einsum("nd,nd->n", *unit[chunk.T]) for chunk in chunks])


def _summary(draws: list[Floats]) -> Record:
    cosines = np.clip(draws, -1, 1).astype(np.float64)  # (n_codebooks, n_pairs)
    below = 100 * (cosines < THRESHOLD).mean(axis=1)
    return {
        "below": below.mean(),
        "below_by_codebook": below.tolist(),
        "within": 100 * (abs(cosines) < THRESHOLD).mean(),
        "mean_cosine": cosines.mean(),
        "histogram": (100 * np.histogram(cosines, _EDGES)[0] / cosines.size).tolist(),
    }
