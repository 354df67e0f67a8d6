"""An answer, and which of the ranked answers a caller gets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from holoqa.errors import HoloQAError
from holoqa.text.sentences import sentence_around


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """A span of a context: ``context[start:end] == answer``.

    From a Markdown file, ``answer`` is as rendered, and ``start`` and ``end`` bound it in the file.

    :param score: From 0 to 1: an estimate of how right the answer is, comparable across contexts.
    :param start: In code points.
    :param end: Exclusive.
    :param source: The file that the context came from, or its document's id, if any.
    :param page: Counted from 1, if the file has pages, slides or sheets.
    :param section: The headings above it, outermost first.
    :param line: Counted from 1, in a context given as text, or in a text or Markdown file.
    :param metadata: Its document's, or its record's other fields.
    :param passage: The part of the context that was read around the answer.
    :param passage_start: Where ``passage`` begins in the context.
    """

    answer: str
    score: float
    start: int
    end: int
    source: str | None = None
    page: int | None = None
    section: tuple[str, ...] = ()
    line: int | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    passage: str
    passage_start: int

    def surroundings(self) -> tuple[str, str]:
        """Return the rest of the answer's sentence, before it and after it."""
        start = self.start - self.passage_start
        end = start + len(self.answer)  # in Markdown, ``self.end`` counts the marks too
        low, high = sentence_around(self.passage, start, end)
        return self.passage[low:start], self.passage[end:high]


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
