"""A network's input, built in one way for training and for answering."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.text.features import FEATURES, match_features, match_keys
from holoqa.text.tokens import Tokens
from holoqa.vectors.table import WordVectors


@dataclass(frozen=True, slots=True)
class Encoded:
    """One text as numbers.

    :param words: Rows of the vector table, ``(n_tokens,)``.
    :param tags: ``(n_tokens, n_slots)``
    :param keys: What match features compare, ``(3, n_tokens)``.
    :param vectors: The words' vectors, if they are at hand, ``(n_tokens, dim)``.
    """

    words: Ints
    tags: Ints
    keys: Ints
    vectors: Floats | None = None

    @classmethod
    def of(
        cls, tokens: Tokens, vectors: WordVectors, key: Callable[[Hashable], int] = hash
    ) -> Self:
        """Encode ``tokens``; texts that are to be compared need the same ``key``."""
        keys, lookup = match_keys(tokens, key), tokens.lookup
        if lookup and lookup.table is vectors:
            return cls(lookup.rows, tokens.tags, keys, lookup.vectors)
        return cls(vectors.rows(tokens.words, tokens.lowered), tokens.tags, keys)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> Encoded:
        vectors = None if self.vectors is None else self.vectors[part]
        return Encoded(self.words[part], self.tags[part], self.keys[:, part], vectors)


@dataclass(frozen=True)
class Side:
    """The questions or the passages of a batch, padded on the right, as arrays or tensors.

    :param words: ``(batch, length)``; 0 is padding.
    :param vectors: ``(batch, length, dim)``
    :param tags: ``(batch, length, n_slots)``
    :param features: ``(batch, length, 4)``
    """

    words: Any
    vectors: Any
    tags: Any
    features: Any


@dataclass(frozen=True)
class Batch:
    """Questions, each with one passage."""

    question: Side
    passage: Side

    @classmethod
    def of(
        cls, pairs: Sequence[tuple[Encoded, Encoded]], vectors: WordVectors, multiple: int = 1
    ) -> Self:
        """Collate (question, passage) pairs, padding lengths to a ``multiple``."""
        questions, passages = zip(*pairs, strict=True)
        of_passages, of_questions = zip(
            *(match_features(passage.keys, question.keys) for question, passage in pairs),
            strict=True,
        )
        return cls(
            _side(questions, of_questions, vectors, multiple),
            _side(passages, of_passages, vectors, multiple),
        )

    def named(self) -> dict[str, Any]:
        """Return the arrays under the names that an ONNX graph knows them by."""
        return {
            f"{side_name}_{name}": array
            for side_name, side in vars(self).items()
            for name, array in vars(side).items()
        }


def _side(
    texts: Sequence[Encoded], features: Sequence[Floats], vectors: WordVectors, multiple: int
) -> Side:
    text = texts[0]
    if len(texts) == multiple == 1 and text.vectors is not None:  # nothing to pad or look up
        return Side(text.words[None], text.vectors[None], text.tags[None], features[0][None])
    shape = len(texts), -(-max(map(len, texts)) // multiple) * multiple
    words = np.zeros(shape, np.int64)
    tags = np.zeros((*shape, text.tags.shape[1]), np.int64)
    padded = np.zeros((*shape, len(FEATURES)), np.float32)
    for row, text in enumerate(texts):
        real = row, slice(len(text))
        words[real], tags[real], padded[real] = text.words, text.tags, features[row]
    return Side(words, vectors.matrix[words], tags, padded)
