"""The verifier's input, built in one way for training and for answering."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from holoqa.arrays import Ints
from holoqa.reading.spans import Span
from holoqa.text.blocks import Kind
from holoqa.text.wordpieces import WordPieces

TAG_SLOTS = ("pos", "ent", "shape")
"""The slots that the annotator fills."""
KINDS = {kind: label for label, kind in enumerate(Kind, 1)}
BELIEF_STEPS = (0.3, 0.7)
"""Where the chance of the skimmer's best span is cut into labels."""
OWN_SLOTS = {"kind": 1 + len(KINDS), "belief": 2 + len(BELIEF_STEPS), "match": 2}
SLOTS = (*TAG_SLOTS, *OWN_SLOTS)
MAX_QUESTION_TOKENS = 48
N_POSITIONS = 256
MAX_EXCERPT_TOKENS = N_POSITIONS - MAX_QUESTION_TOKENS - 3


@dataclass(frozen=True)
class Encoding:
    """A question and an excerpt as word pieces.

    :param pieces: ``(n_pieces,)``
    :param labels: Whether each is of the excerpt, and then its slots, ``(n_pieces, 1 + n_slots)``.
    :param firsts: The first piece of each of the excerpt's tokens, ``(n_tokens,)``.
    """

    pieces: Ints
    labels: Ints
    firsts: Ints


def encode(
    vocabulary: WordPieces,
    question: Sequence[str],
    question_tags: Ints,
    excerpt: Sequence[str],
    excerpt_tags: Ints,
) -> Encoding:
    """Encode lower-case words.

    :param question_tags: The ``TAG_SLOTS`` of each word.
    :param excerpt_tags: Those, and then its kind and the skimmer's belief.
    """
    question, split = question[-MAX_QUESTION_TOKENS:], vocabulary.split  # it ends with the point
    separator, opening = (vocabulary.separator,), len(question) + 2
    words = [(vocabulary.first,), *map(split, question), separator, *map(split, excerpt), separator]
    while sum(map(len, words)) > N_POSITIONS:  # as with hashes, or another script
        longest = max(map(len, words))
        words = [word[: longest - 1] for word in words]
    labels = np.zeros((len(words), 1 + len(SLOTS)), np.int64)
    labels[opening:, 0] = 1
    labels[1 : opening - 1, 1 : 1 + len(TAG_SLOTS)] = question_tags[-MAX_QUESTION_TOKENS:]
    labels[opening:-1, 1:-1] = excerpt_tags
    shared = set(question).intersection(excerpt).__contains__
    labels[1:-1, -1] = [*map(shared, question), False, *map(shared, excerpt)]
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    pieces = np.fromiter(chain.from_iterable(words), np.int64)
    return Encoding(pieces, labels.repeat(lengths, axis=0), lengths.cumsum()[opening - 1 : -2])


def belief_label(believed: Span) -> int:
    """Return the label for the tokens of the skimmer's best span; the others have 0."""
    return 1 + bisect(BELIEF_STEPS, math.exp(believed.log_span))
