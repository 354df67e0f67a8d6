"""SQuAD's official metrics."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from holoqa.datasets.examples import Example
from holoqa.errors import HoloQAError

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_NOT_A_WORD = re.compile(r"[\W_]+")
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


@dataclass(frozen=True, slots=True)
class Scores:
    """Mean exact match and F1, in percent, over ``total`` questions.

    :param n_missing: How many questions had no prediction, and so scored zero.
    :param answerable: The scores on those questions alone, if the data has both kinds.
    :param unanswerable: Likewise, if the data has any such question.
    """

    exact_match: float
    f1: float
    total: int
    n_missing: int = 0
    answerable: Scores | None = None
    unanswerable: Scores | None = None


def exact_match(prediction: str, references: Sequence[str]) -> float:
    """Return 1 if ``prediction`` equals a reference but for case, punctuation and articles.

    With no references, only an empty prediction is right.
    """
    return float(_words(prediction) in [_words(reference) for reference in references or [""]])


def f1(prediction: str, references: Sequence[str]) -> float:
    """Return the best word overlap of ``prediction`` with a reference, from 0 to 1."""
    if not references:
        return exact_match(prediction, references)
    predicted = Counter(_words(prediction))
    return max(_overlap(predicted, Counter(_words(reference))) for reference in references)


def contains(text: str, references: Sequence[str]) -> bool:
    """Say whether ``text`` has a reference in it, but for case, punctuation and articles."""
    words, *wanted = (
        f" {' '.join(_words(_NOT_A_WORD.sub(' ', each)))} " for each in (text, *references)
    )
    return any(reference in words for reference in wanted)


def score(examples: Iterable[Example], predictions: Mapping[str, str]) -> Scores:
    """Score ``predictions``, by id. A missing one scores zero and stays in the total.

    Data with an unanswerable question is scored as SQuAD 2.0, and other data as SQuAD 1.1.
    """
    questions = [
        _Question(predictions.get(example.id), [answer.text for answer in example.references])
        for example in examples
    ]
    if not questions:
        raise HoloQAError("there are no questions to score")
    unanswerable = [question for question in questions if not question.references]
    if not unanswerable:
        return _mean(questions)
    # SQuAD 2.0 discards references with no words, such as ".", which an abstention would match.
    answerable = [
        replace(question, references=list(filter(_words, question.references)))
        for question in questions
        if question.references
    ]
    return replace(
        _mean(answerable + unanswerable),
        answerable=_mean(answerable) if answerable else None,
        unanswerable=_mean(unanswerable),
    )


@dataclass(frozen=True, slots=True)
class _Question:
    prediction: str | None
    references: list[str]


def _mean(questions: Sequence[_Question]) -> Scores:
    exact_sum = f1_sum = 0.0
    n_missing = 0
    for question in questions:
        if question.prediction is None:
            n_missing += 1
        else:
            exact_sum += exact_match(question.prediction, question.references)
            f1_sum += f1(question.prediction, question.references)
    total = len(questions)
    return Scores(100 * exact_sum / total, 100 * f1_sum / total, total, n_missing)


def _words(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _overlap(predicted: Counter[str], expected: Counter[str]) -> float:
    n_shared = (predicted & expected).total()
    return 2 * n_shared / (predicted.total() + expected.total()) if n_shared else 0.0
