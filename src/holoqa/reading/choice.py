"""Which of the ranked answers a caller gets."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real

from holoqa.errors import HoloQAError
from holoqa.reading.answer import Answer


def choose(
    ranked: Iterable[Answer], top_k: int, min_score: float | None, threshold: float
) -> list[Answer]:
    """Take the first ``top_k`` of ``ranked`` that score at least ``min_score``.

    With no ``min_score``, take none if the best is below ``threshold``, and otherwise the
    runners-up too, whatever they score.
    """
    chosen: list[Answer] = []
    for answer in ranked:
        default = 0 if chosen else threshold
        if answer.score < (default if min_score is None else min_score):
            break
        chosen.append(answer)
        if len(chosen) == top_k:
            break
    return chosen


def distinct(answers: Iterable[Answer]) -> Iterator[Answer]:
    """Leave out an answer that has been given, whichever file it comes from."""
    given = set()
    for answer in answers:
        if (words := tuple(answer.answer.casefold().split())) not in given:
            given.add(words)
            yield answer


def check_choice(top_k: object, min_score: object) -> None:
    """Refuse senseless settings for :func:`choose`."""
    check_count(top_k, "top_k")
    if min_score is not None and not (isinstance(min_score, Real) and 0 <= float(min_score) <= 1):
        raise HoloQAError(f"min_score must be from 0 to 1, not {min_score!r}")


def check_count(count: object, name: str) -> None:
    """Refuse a ``count`` that is not a whole number from 1 up."""
    if not isinstance(count, int | Integral) or int(count) < 1:
        raise HoloQAError(f"{name} must be a whole number from 1 up, not {count!r}")
