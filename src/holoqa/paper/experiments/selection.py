"""Answer-sentence selection, built from extractive questions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from holoqa.arrays import Ints
from holoqa.errors import HoloQAError
from holoqa.text.sentences import sentence_spans
from holoqa.training.prepared import Prepared


@dataclass(frozen=True)
class Selection:
    """Questions whose passage has several sentences, one of which holds the answer's start.

    :param texts: Every sentence's and question's stretch of the prepared tokens, ``(n_texts, 2)``.
    :param questions: The text that is each question, ``(n_questions,)``.
    :param firsts: The text that is its passage's first sentence; the others follow it.
    :param counts: How many sentences its passage has.
    :param answers: Which of them is right, from 0.
    """

    texts: Ints
    questions: Ints
    firsts: Ints
    counts: Ints
    answers: Ints

    @classmethod
    def of(cls, data: Prepared) -> Self:
        """Split the passages of ``data`` into sentences."""
        texts: list[tuple[int, int]] = []
        passages: dict[int, tuple[int, Ints]] = {}
        rows = []
        for index, passage in enumerate(data.passages.tolist()):
            if passage not in passages:
                starts = _sentence_starts(data, index)
                passages[passage] = len(texts), starts
                cuts = np.r_[data.bounds[passage] + starts, data.bounds[passage + 1]]
                texts += pairwise(cuts)
            first, starts = passages[passage]
            if len(starts) > 1:
                answer = starts.searchsorted(data.spans[index, 0], "right") - 1
                rows.append((len(texts), first, len(starts), answer))
                question = data.questions[index, 0]
                texts.append((data.bounds[question], data.bounds[question + 1]))
        if not rows:
            raise HoloQAError("choosing a sentence needs passages with more than one")
        return cls(np.array(texts), *np.array(rows).T)


def _sentence_starts(data: Prepared, example: int) -> Ints:
    """Return the first token of each sentence in an example's passage."""
    passage = data.passages[example]
    token_starts = data.offsets[data.bounds[passage] : data.bounds[passage + 1], 0]
    spans = sentence_spans(data.examples[example].context)
    starts = token_starts.searchsorted([start for start, _ in spans])
    return np.union1d([0], starts[starts < len(token_starts)])
