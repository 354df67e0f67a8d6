"""Split words into the pieces of a BERT vocabulary."""

from collections.abc import Sequence
from functools import lru_cache

_MAX_PIECES = 12  # the rest of a hash or a key tells a reader nothing
_MAX_PIECE_LENGTH = 20
_N_CACHED = 1 << 16


class WordPieces:
    """WordPiece on words that are already tokens, so that each piece belongs to one token.

    :param vocabulary: The pieces in order. One that continues a word begins with ``##``.
    """

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = vocabulary
        self._ids = {piece: index for index, piece in enumerate(vocabulary)}
        self.unknown, self.first, self.separator = map(self._ids.__getitem__, _SPECIAL)
        self._cached = lru_cache(_N_CACHED)(self._split)

    def split(self, word: str) -> tuple[int, ...]:
        """Return at least one piece for a lower-case word, each the longest that fits."""
        return self._cached(word[: _MAX_PIECES * _MAX_PIECE_LENGTH])

    def _split(self, word: str) -> tuple[int, ...]:
        pieces: list[int] = []
        start = 0
        while start < len(word) and len(pieces) < _MAX_PIECES:
            # BERT splits at punctuation first, so a piece on either side of it begins a word.
            mark = "##" if start and word[start - 1 : start + 1].isalnum() else ""
            for end in range(min(len(word), start + _MAX_PIECE_LENGTH), start, -1):
                if (piece := self._ids.get(mark + word[start:end])) is not None:
                    pieces.append(piece)
                    start = end
                    break
            else:
                return (self.unknown,)
        return tuple(pieces) or (self.unknown,)


_SPECIAL = ("[UNK]", "[CLS]", "[SEP]")
