"""Mend a slip of the fingers in a question, so that the word matches the text again."""

from collections.abc import Container
from string import ascii_lowercase

import numpy as np

from holoqa.text.tokens import Tokens
from holoqa.vectors.table import UNKNOWN, WordVectors

_MIN_LETTERS, _MAX_LETTERS = 3, 20
_MAX_SLIPS = 8  # in one question, which bounds the time
_N_COMMON = 10_000  # vector tables begin with their commonest words


def respell(question: str, tokens: Tokens, context: Container[str], table: WordVectors) -> str:
    """Replace each unknown word by a known one a slip away: the context's, or else a common one.

    :param tokens: The question's.
    :param context: The context's words in lower case. A word among them is left as it is.
    """
    unknown = np.flatnonzero(table.rows(tokens.words, tokens.lowered) == UNKNOWN)
    for index in reversed(unknown[:_MAX_SLIPS]):
        word, lowered = tokens.words[index], tokens.lowered[index]
        opens = index == 0 and word.istitle()
        is_name = word != lowered and not opens  # a like name is often someone else's
        if is_name or lowered in context or not _is_plain(lowered):
            continue
        near = list(_slips(lowered))
        known = [
            (other not in context, row, other.title() if opens else other)
            for other, row in zip(near, table.rows(near, near).tolist(), strict=True)
            if row != UNKNOWN and (row < _N_COMMON or other in context)
        ]
        if known:
            *_, meant = min(known)
            question = question[: tokens.starts[index]] + meant + question[tokens.ends[index] :]
    return question


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isalpha() and _MIN_LETTERS <= len(word) <= _MAX_LETTERS


def _slips(word: str) -> set[str]:
    """Return every way to drop, swap, change or add one letter."""
    slips = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        slips |= {head + tail[1:], head + tail[1::-1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips
