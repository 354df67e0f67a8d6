"""Number words by their stems. Stemming is slow, so the bundled vocabulary's are stored."""

import zlib
from collections.abc import Sequence
from functools import cache

import numpy as np
from Stemmer import Stemmer

from holoqa.arrays import Ints
from holoqa.vectors.table import BUNDLED, UNKNOWN

FILE_NAME = "stems.npy"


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
    return np.load(BUNDLED / FILE_NAME, allow_pickle=False)
