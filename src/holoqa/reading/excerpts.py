"""Choose the few sentences of a window that the verifier reads."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from holoqa.arrays import Ints
from holoqa.reading.annotated import Range
from holoqa.reading.encoding import MAX_EXCERPT_TOKENS
from holoqa.reading.spans import Reading
from holoqa.text.sentences import iter_sentences
from holoqa.text.tokens import Tokens
from holoqa.text.words import FUNCTION_WORDS

MAX_TOKENS = 72
MIN_GAIN = 0.03
_MAX_HEADING_TOKENS, _MAX_SENTENCE_TOKENS = 20, 56
_PART_TOKENS = 20  # what a longer sentence or row is divided into, at the next comma
_WORD_GAIN = 0.05  # for each word of the question that is in no sentence chosen so far


def choose_excerpt(
    question: Tokens,
    text: str,
    tokens: Tokens,
    n_heading_tokens: int,
    skimmed: Reading,
    believed: Range,
    max_tokens: int = MAX_TOKENS,
    min_gain: float = MIN_GAIN,
) -> Ints:
    """Return the positions in ``tokens`` of the headings and the best sentences, in order.

    A sentence is worth the skimmer's belief that it holds the answer, and more if it has words of
    the question that the others lack, since those tell a true premise from a false one.

    :param n_heading_tokens: How many of the first tokens are headings.
    :param believed: The likeliest answer, whose sentences are always taken.
    """
    window = skimmed.window
    sentences = list(_sentences(text, tokens, window))
    chances = (np.exp(skimmed.start) + np.exp(skimmed.end)) / 2
    beliefs = np.add.reduceat(chances, [low - window.start for low, _ in sentences]).tolist()
    pairs = zip(question.lowered, question.lemmas, strict=True)
    missing = {lemma for word, lemma in pairs if word.isalnum() and word not in FUNCTION_WORDS}

    heading = range(max(n_heading_tokens - _MAX_HEADING_TOKENS, 0), n_heading_tokens)
    chosen = set(heading)
    missing.difference_update(tokens.lemmas[heading.start : heading.stop])
    left = {
        (low, high): (belief, missing.intersection(tokens.lemmas[low:high]))
        for (low, high), belief in zip(sentences, beliefs, strict=True)
    }

    def gain(sentence: Range) -> float:
        belief, words = left[sentence]
        return belief + _WORD_GAIN * len(words & missing)

    taken = [(low, high) for low, high in left if low < believed[1] and believed[0] < high]
    while True:
        for sentence in taken:
            chosen.update(range(*sentence))
            missing -= left.pop(sentence)[1]
        room = max_tokens + len(heading) - len(chosen)
        fitting = [(low, high) for low, high in left if high - low <= room]
        if not fitting or gain(best := max(fitting, key=gain)) < min_gain:
            return np.array(sorted(chosen)[:MAX_EXCERPT_TOKENS])
        taken = [best]


def _sentences(text: str, tokens: Tokens, window: slice) -> Iterator[Range]:
    """Cover the window's tokens with sentences, or with parts of those that are too long."""
    starts = tokens.starts[window]
    found = iter_sentences(text[starts[0] : tokens.ends[window.stop - 1]])
    firsts = starts.searchsorted([starts[0] + start for start, _ in found]) + window.start
    for low, high in pairwise(sorted({window.start, *firsts.tolist(), window.stop})):
        if high - low > _MAX_SENTENCE_TOKENS:
            yield from _parts(tokens.words, low, high)
        else:
            yield low, high


def _parts(words: Sequence[str], low: int, high: int) -> Iterator[Range]:
    for end in range(low + 1, high - _PART_TOKENS // 2):
        if end - low >= _PART_TOKENS * (1 if words[end - 1] in ",;" else 2):
            yield low, end
            low = end
    yield low, high
