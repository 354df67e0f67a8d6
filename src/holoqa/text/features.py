"""DrQA's four features: three kinds of match with the other text, and term frequency."""

from collections.abc import Callable, Hashable
from itertools import chain

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.text.tokens import Tokens

FEATURES = ("exact", "lower", "lemma", "frequency")
FREQUENCY_STEPS = (0.01, 0.02, 0.04, 0.08)
"""Where term frequency is cut into labels, when it is bound as a slot."""
FEATURE_SLOTS = dict(zip(FEATURES, (2, 2, 2, 1 + len(FREQUENCY_STEPS)), strict=True))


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
