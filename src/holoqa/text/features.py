"""A token's features: matches with the other text and term frequency, spelling, and stem."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import chain

import numpy as np
from Stemmer import Stemmer

from holoqa.arrays import Floats, Ints
from holoqa.text.tokens import Tokens
from holoqa.vectors.table import BUNDLED, UNKNOWN

FEATURES = ("exact", "lower", "lemma", "frequency")
FREQUENCY_STEPS = (0.01, 0.02, 0.04, 0.08)
"""Where term frequency is cut into labels, when it is bound as a slot."""
FEATURE_SLOTS = dict(zip(FEATURES, (2, 2, 2, 1 + len(FREQUENCY_STEPS)), strict=True))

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

STEMS_FILE = "stems.npy"


def match_keys(tokens: Tokens, key: Callable[[Hashable], int] = hash) -> Ints:
    """Number each token's exact, lower-case and lemma forms, ``(3, n_tokens)``.

    :param key: Gives equal forms, and only those, equal numbers.
    """
    forms = chain(tokens.words, tokens.lowered, tokens.lemmas)
    return np.fromiter(map(key, forms), np.int64, 3 * len(tokens.words)).reshape(3, -1)


def match_features(own: Ints, other: Ints) -> tuple[Floats, Floats]:
    """Return the features of two texts, each ``(n_tokens, 4)``, from their :func:`match_keys`."""
    matches = own[:, None, :] == other[:, :, None]  # (3, n_other, n_own)
    return _features(own, matches.any(axis=1)), _features(other, matches.any(axis=2))


def _features(keys: Ints, matched: np.ndarray) -> Floats:
    kinds = np.sort(keys[1]).searchsorted(keys[1])  # small numbers, equal where the words are
    features = np.empty((len(FEATURES), len(kinds)), np.float32)
    features[:3] = matched
    features[3] = np.bincount(kinds)[kinds] / len(kinds)
    return features.T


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


def stem_number(word: str) -> int:
    """Return the CRC-32 of a lower-case word's Snowball stem."""
    # A stemmer is cheap to make, and threads must not share one.
    return zlib.crc32(Stemmer("english", 0).stemWord(word.encode()))


def stem_numbers(words: Sequence[str], rows: Ints) -> list[int]:
    """Return each word's :func:`stem_number`, given its row in the bundled vector table."""
    numbers = _stored().take(rows).tolist()
    for index in (rows == UNKNOWN).nonzero()[0].tolist():
        numbers[index] = stem_number(words[index])
    return numbers


@cache
def _stored() -> Ints:
    return np.load(BUNDLED / STEMS_FILE, allow_pickle=False)
