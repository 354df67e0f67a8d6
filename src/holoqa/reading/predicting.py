"""Answer the questions of a data set."""

from collections.abc import Iterable, Iterator
from itertools import islice

from holoqa.datasets.examples import Example
from holoqa.reading.answer import Answer
from holoqa.reading.reader import Reader

_GROUP = 512  # questions in memory at a time


def best_answers(
    reader: Reader, examples: Iterable[Example], min_score: float | None
) -> Iterator[tuple[str, Answer | None]]:
    """Yield each example's id and best answer, in order."""
    remaining = iter(examples)
    while group := list(islice(remaining, _GROUP)):
        found = reader.ask_many([(one.question, one.context) for one in group], min_score=min_score)
        for example, answers in zip(group, found, strict=True):
            yield example.id, answers[0] if answers else None


def predict(
    reader: Reader, examples: Iterable[Example], min_score: float | None
) -> Iterator[tuple[str, str]]:
    """Yield each example's id and the text of its answer, with "" for no answer."""
    for key, found in best_answers(reader, examples, min_score):
        yield key, found.answer if found else ""


def threshold_for(all_have_answers: bool, min_score: float | None) -> float | None:
    """Return ``min_score``, or by default 0 if every question is known to have an answer."""
    return 0 if min_score is None and all_have_answers else min_score
