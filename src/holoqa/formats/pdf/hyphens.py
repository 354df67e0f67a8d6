"""Join wrapped lines, and tell a hyphen that breaks a word from one that belongs to it."""

import re
from collections.abc import Iterable
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HYPHENS = ("-", "\u2010")
_JOINERS = (*_HYPHENS, "\u2013", "\u2014", "/")
_TENS = {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
_COMPOUNDING = {"self", "well", "non", "half", "cross", "one", "two", "three", "four", "five"}
_ADDRESS = re.compile(r"://|www\.|@")
_MIN_LINES = 200  # enough to tell that a document's words are never broken


class Dehyphenator:
    """Goes by how a document spells the same words elsewhere."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        n_lines = n_broken = 0
        for before, line in pairwise(("", *lines)):
            words = _WORD.findall(line.lower())
            is_second_half = before.endswith(_HYPHENS)
            self._words.update(words[is_second_half : len(words) - line.endswith(_HYPHENS)])
            n_lines += len(words) > 4
            n_broken += is_second_half and line[0].islower()
        self._breaks_words = n_lines < _MIN_LINES or n_broken > n_lines / 50

    def join(self, lines: Iterable[str]) -> tuple[str, list[int]]:
        """Return lines as one text, and where each begins in it."""
        pieces, starts, length = [], [], 0
        for line, following in pairwise((*lines, "")):
            pieces.append(self._ending(line, following) if following else line)
            starts.append(length)
            length += len(pieces[-1])
        return "".join(pieces), starts

    def _ending(self, line: str, following: str) -> str:
        last, first = line.rpartition(" ")[2], following.partition(" ")[0]
        is_address = _ADDRESS.search(last)
        if is_address and last.endswith((".", "_", "=", "?", "&", "@")) and not first[0].isupper():
            return line
        if len(last) < 2 or not last.endswith(_JOINERS) or first in ("and", "or", "to"):
            return line + " "  # as in "short- and long-term"
        if last.endswith(_HYPHENS) and not is_address and self._is_broken(last[:-1], first):
            return line[:-1]
        return line

    def _is_broken(self, last: str, first: str) -> bool:
        if not (last[-1].isalpha() and first[0].isalpha()):
            return False
        head, tail = _WORD.findall(last.lower())[-1], _WORD.findall(first.lower())[0]
        if head + tail in self._words:
            return True
        is_compound = (
            f"{head}-{tail}" in self._words
            or first[0].isupper() != last[-2:].isupper()
            or "-" in head + tail
            or len(head) < 2
            or head in _TENS | _COMPOUNDING
            or (min(len(head), len(tail)) > 2 and {head, tail} <= self._words)
        )
        return self._breaks_words and not is_compound
