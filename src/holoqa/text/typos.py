"""Mend a slip of the fingers in a question, so that the word matches the text again.

Only sure cases are mended: a short word or a name that is one letter from another, as "renin" is
from "resin", is too often meant as it is.
"""

from collections.abc import Container
from string import ascii_lowercase

from holoqa.text.tokens import Tokens
from holoqa.vectors.table import UNKNOWN, WordVectors

_SWAPPED_LENGTHS, _MISSPELLED_LENGTHS = range(4, 21), range(7, 21)
_N_COMMON = 10_000  # vector tables begin with their commonest words


def respell(question: str, tokens: Tokens, given: Container[str], table: WordVectors) -> str:
    """Replace each unknown word by a known one a slip away: a given one, or else a common one.

    :param tokens: The question's.
    :param given: The words of all that is to be read, in lower case. These are never replaced.
    """
    rows = table.rows(tokens.words, tokens.lowered)
    for index in reversed(range(len(rows))):
        word = tokens.lowered[index]
        if rows[index] != UNKNOWN or word in given or not (word.isascii() and word.isalpha()):
            continue
        is_lower, is_title = tokens.words[index] == word, tokens.words[index].istitle()
        near = _swaps(word) if is_lower or is_title else []
        near += _misspellings(word) if is_lower else []
        known = [
            (other not in given, row, other if is_lower else other.title())
            for other, row in zip(near, table.rows(near, near).tolist(), strict=True)
            if row != UNKNOWN and (row < _N_COMMON or other in given)
        ]
        if known:
            *_, meant = min(known)
            question = question[: tokens.starts[index]] + meant + question[tokens.ends[index] :]
    return question


def _swaps(word: str) -> list[str]:
    """Return every way to swap two neighbouring letters."""
    places = range(len(word) - 1) if len(word) in _SWAPPED_LENGTHS else ()
    return [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in places]


def _misspellings(word: str) -> list[str]:
    """Return every way to drop, change or add a letter, but the first, which is seldom a slip."""
    places = range(1, len(word) + 1) if len(word) in _MISSPELLED_LENGTHS else ()
    return [
        word[:at] + letter + word[at + n_dropped :]
        for at in places
        for letter in ("", *ascii_lowercase)
        for n_dropped in (0, 1)
    ]
