"""The paper's Figures 4 to 6: a word and its neighbours in two dimensions, by t-SNE."""

import numpy as np

from holoqa.arrays import Floats
from holoqa.errors import needs_extra
from holoqa.hrr import CORRECTED, PAPER
from holoqa.hrr.algebra import directions
from holoqa.paper.analysis.neighbours import N_NEIGHBOURS
from holoqa.paper.geometry import nearest
from holoqa.paper.lexicon import Lexicon
from holoqa.paper.records import Record

with needs_extra("report"):
    from sklearn.manifold import TSNE


def neighbourhood_maps(pool: Lexicon, cores: Lexicon) -> Record:
    """Map each word of ``cores`` in each space; the word comes first, then its neighbours in order.

    A word that ``pool`` has keeps the tags that it has there.
    """
    pool += cores
    pool = pool.one_for_each(pool.words)
    rows = np.array([pool.words.index(word) for word in cores.words], np.int64)
    spaces = {
        "Uncompressed": pool.vectors(),
        "The paper's formula": pool.compressed(PAPER),
        "The corrected formula": pool.compressed(CORRECTED),
    }
    maps: Record = {word: {} for word in cores.words}
    for name, vectors in spaces.items() if maps else ():
        for shown in np.c_[rows, nearest(vectors, rows, N_NEIGHBOURS)[0]]:
            words = [pool.words[row] for row in shown]
            maps[words[0]][name] = {"words": words, "points": _flatten(vectors[shown]).tolist()}
    return maps


def _flatten(vectors: Floats) -> Floats:
    """``(n_words, dim)`` to ``(n_words, 2)``."""
    tsne = TSNE(perplexity=5, learning_rate=5, init="random", method="exact", random_state=0)
    return tsne.fit_transform(directions(vectors))
