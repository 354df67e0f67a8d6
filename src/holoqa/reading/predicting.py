"""Answer the questions of a data set."""

from collections.abc import Iterable, Iterator
from itertools import islice

from holoqa.datasets.examples import Example
from holoqa.reading.reader import Reader

_GROUP = 512  # questions in memory at a time


def predict(
    reader: Reader, examples: Iterable[Example], min_score: float | None
) -> Iterator[tuple[str, str]]:
    """Yield each example's id and answer, in order, with "" for no answer."""
    remaining = iter(examples)
    while group := list(islice(remaining, _GROUP)):
        found = reader.ask_many([(one.question, one.context) for one in group], min_score=min_score)
        for example, answers in zip(group, found, strict=True):
            yield example.id, answers[0].answer if answers else ""


def threshold_for(examples: Iterable[Example], min_score: float | None) -> float | None:
    """Return ``min_score``, or by default 0 if every question is known to have an answer."""
    return 0 if min_score is None and all(one.references for one in examples) else min_score
