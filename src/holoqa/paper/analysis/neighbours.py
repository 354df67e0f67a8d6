"""Does a word keep its ten nearest neighbours, and what predicts that it will not?"""

from dataclasses import replace

import numpy as np

from holoqa.arrays import Ints
from holoqa.hrr import CORRECTED, PAPER
from holoqa.paper.geometry import nearest
from holoqa.paper.lexicon import Lexicon
from holoqa.paper.records import Record
from holoqa.paper.statistics import rank_correlation

N_NEIGHBOURS = 10
N_COMPARED = 2 * N_NEIGHBOURS
FATES = ("same place", "moved", "lost")
_N_CORES = 500
_N_CODEBOOKS = 3

# Each space's formula, and whether its tag and entity slots are filled.
_SPACES = {
    "The paper's formula": (PAPER, True),
    "The same with unitary roles": (replace(PAPER, unitary=True), True),
    "The corrected formula": (CORRECTED, True),
    "Gaussian role, word alone": (replace(CORRECTED, unitary=False), False),
    "Unitary role, word alone": (CORRECTED, False),
}


def preservation(pool: Lexicon) -> Record:
    """Follow the neighbours of random words through compression; ``pool`` has each word once."""
    cores = np.random.default_rng(0).permutation(len(pool))[:_N_CORES]
    vectors = pool.vectors()
    wider, cosines = nearest(vectors, cores, N_COMPARED)
    before = wider[:, :N_NEIGHBOURS]
    predictors = {
        "Lead of the ten over the next ten": (
            cosines[:, :N_NEIGHBOURS].mean(axis=1) - cosines[:, N_NEIGHBOURS:].mean(axis=1)
        ),
        "Mean cosine with the ten": cosines[:, :N_NEIGHBOURS].mean(axis=1),
        "Share of the ten with the word's tags": (
            (pool.tags[before] == pool.tags[cores, None]).all(axis=2).mean(axis=1)
        ),
        "Norm of the word's vector": np.linalg.norm(vectors[cores], axis=1),
        "Rarity of the word": cores,
    }
    spaces: dict[str, dict[str, object]] = {}
    for name, (formula, is_tagged) in _SPACES.items():
        entries = pool if is_tagged else replace(pool, tags=np.zeros_like(pool.tags))
        draws = (entries.compressed(formula, seed) for seed in range(_N_CODEBOOKS))
        outcomes = np.array([fates(before, nearest(one, cores, N_NEIGHBOURS)[0]) for one in draws])
        lost = (outcomes == FATES.index("lost")).mean(axis=(0, 2))
        spaces[name] = {fate: 100 * (outcomes == index).mean() for index, fate in enumerate(FATES)}
        if is_tagged:
            spaces[name]["correlations_with_loss"] = {
                predictor: rank_correlation(values, lost)
                for predictor, values in predictors.items()
            }
    return {"words": len(pool), "cores": len(cores), "codebooks": _N_CODEBOOKS, "spaces": spaces}


def fates(before: Ints, after: Ints) -> Ints:
    """Return the index in ``FATES`` of each neighbour ``before``; all are ``(..., n)``."""
    is_kept = (before[..., None] == after[..., None, :]).any(axis=-1)
    return np.select([before == after, is_kept], [0, 1], 2)
