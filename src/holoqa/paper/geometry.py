"""Nearest neighbours, by cosine."""

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.hrr.algebra import directions

_CHUNK = 256  # words compared with all the others at a time


def nearest(vectors: Floats, cores: Ints, n_neighbours: int) -> tuple[Ints, Floats]:
    """Find the rows of ``vectors`` closest to each of the rows ``cores``, itself aside.

    :returns: Their indices and cosines, closest first, each ``(n_cores, n_neighbours)``.
    """
    unit = directions(vectors)
    rows, cosines = [], []
    for first in range(0, len(cores), _CHUNK):
        chunk = cores[first : first + _CHUNK]
        distances = -unit[chunk] @ unit.T
        own = np.arange(len(chunk))[:, None]
        distances[own, chunk[:, None]] = np.inf
        closest = distances.argpartition(n_neighbours - 1)[:, :n_neighbours]
        closest = closest[own, distances[own, closest].argsort()]
        rows.append(closest)
        cosines.append(-distances[own, closest])
    return np.concatenate(rows), np.concatenate(cosines)
