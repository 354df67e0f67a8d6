"""Mend two swapped letters in a question, so that the word matches the text again.

Other slips stay, as do short words and names. A real word that the vocabulary lacks is often one
letter from another, as "linting" is from "linking", but seldom a swap away.
"""

import re
from collections.abc import Container

from holoqa.text.tokens import Tokens
from holoqa.vectors.table import UNKNOWN, WordVectors

_MENDABLE = re.compile("[a-z]{5,20}")
_N_COMMON = 10_000  # vector tables begin with their commonest words


def respell(question: str, tokens: Tokens, given: Container[str], table: WordVectors) -> str:
    """Replace each unknown word by a known one a swap away: a given one, or else a common one.

    :param tokens: The question's.
    :param given: The words of all that is to be read, in lower case. These are never replaced.
    """
    rows = table.rows(tokens.words, tokens.lowered)
    for index, word in reversed(list(enumerate(tokens.words))):
        if rows[index] != UNKNOWN or word in given or not _MENDABLE.fullmatch(word):
            continue
        swaps = [
            word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)
        ]
        known = [
            (other not in given, row, other)
            for other, row in zip(swaps, table.rows(swaps).tolist(), strict=True)
            if row != UNKNOWN and (row < _N_COMMON or other in given)
        ]
        if known:
            *_, meant = min(known)
            question = question[: tokens.starts[index]] + meant + question[tokens.ends[index] :]
    return question
