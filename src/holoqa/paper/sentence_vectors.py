"""A whole sentence as one vector of a word's width."""

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.hrr import bind
from holoqa.hrr.algebra import directions

_PAIR_WEIGHT = 0.5  # as a tag does, a pair of neighbours weighs half as much as a token


def superpose(tokens: Floats, lengths: Ints) -> Floats:
    """Add up each sentence's tokens, which forgets their order.

    :param tokens: The sentences' tokens end to end, ``(n_tokens, dim)``.
    :param lengths: ``(n_sentences,)``
    :returns: Vectors of norm 1, ``(n_sentences, dim)``.
    """
    membership = np.repeat(np.eye(len(lengths), dtype=np.float32), lengths, axis=1)
    return directions(membership @ tokens)


def superpose_in_order(tokens: Floats, lengths: Ints) -> Floats:
    """Like :func:`superpose`, adding each token bound to the one before it.

    Binding commutes, so the earlier token is permuted first. Unlike binding to positions, this
    gives a phrase the same trace wherever it stands, so that a question can match it.
    """
    permutation = np.random.default_rng(0).permutation(tokens.shape[1])
    earlier = np.roll(directions(tokens).take(permutation, axis=1), 1, axis=0)
    earlier[(lengths.cumsum() - lengths)[lengths > 0]] = 0
    return superpose(tokens + _PAIR_WEIGHT * bind(earlier, tokens), lengths)
