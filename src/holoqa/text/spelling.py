"""How tokens are written: their outer characters, and the shape that those give them."""

import numpy as np

from holoqa.arrays import Ints

N_CHARACTERS = 128
"""ASCII; the last code stands for every other character."""
N_POSITIONS = 5
"""The first two characters and the last three."""
_INWARD = np.array([0, 1, -2, -1, 0])[:, None]

_KINDS = "Xxd."
SHAPES = ("", *(first + last for first in _KINDS for last in _KINDS))
"""The kinds of a token's first and last character: ``Xx`` for Paris, ``dx`` for 1990s."""

_KIND = np.array(
    [
        0 if character.isupper() else 1 if character.islower() else 2 if character.isdigit() else 3
        for character in map(chr, range(N_CHARACTERS - 1))
    ]
    + [1]
)
_SHAPE = 1 + len(_KINDS) * _KIND[:, None] + _KIND[None, :]


def spell(text: str, starts: Ints, ends: Ints) -> Ints:
    """Return the outer characters of each token, ``(N_POSITIONS, n_tokens)``.

    A short token repeats its characters instead of borrowing its neighbours'.
    """
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    last = ends - 1
    positions = np.array((starts, starts, last, last, last)) + _INWARD
    positions = np.minimum(np.maximum(positions, starts), last)
    return np.minimum(codes.take(positions), N_CHARACTERS - 1, dtype=np.int64)


def shapes(characters: Ints) -> Ints:
    """Return indices into ``SHAPES``, ``(n_tokens,)``, for the output of :func:`spell`."""
    return _SHAPE[characters[0], characters[-1]]
