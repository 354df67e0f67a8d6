"""Score a reader on questions with known answers, in their own contexts or in documents."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, overload

from holoqa.datasets.examples import Example, Question
from holoqa.datasets.files import read_examples, read_questions
from holoqa.datasets.metrics import Scores, contains, exact_match, f1, score
from holoqa.documents.collection import Collection, PathName
from holoqa.errors import HoloQAError
from holoqa.progress import notify, track
from holoqa.reading.answer import check_choice
from holoqa.reading.predicting import predict, threshold_for
from holoqa.reading.reader import Reader
from holoqa.text.passages import Passage

RIGHT_F1 = 0.8
RECALL_DEPTH = 10

type Documents = Collection | PathName | Iterable[PathName]


@dataclass(frozen=True, slots=True)
class Result:
    """How a collection did on one question.

    :param answer: The best answer, however low its score, or "".
    :param answered: Whether that answer reaches the threshold.
    :param retrieved: Whether one of the first ten passages holds a right answer.
    """

    question: Question
    answer: str
    answered: bool
    retrieved: bool


@dataclass(frozen=True, slots=True)
class CollectionScores:
    """Percentages of the ``n_answerable`` questions, or ``None`` if there is none to count.

    :param exact_match: When always answering.
    :param f1: Likewise.
    :param right: Answered with an F1 of at least 0.8.
    :param wrong: Answered with less.
    :param refused: Not answered.
    :param recall: With a right answer in the first ten passages, in its own file if that is known.
    :param unanswerable_answered: Of the other questions, those that got an answer.
    """

    exact_match: float | None
    f1: float | None
    right: float | None
    wrong: float | None
    refused: float | None
    recall: float | None
    unanswerable_answered: float | None
    n_answerable: int
    total: int

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        """Average over ``results``."""
        answerable = [result for result in results if result.question.answers]
        overlaps = [(f1(one.answer, one.question.answers), one.answered) for one in answerable]
        return cls(
            exact_match=_percent(exact_match(r.answer, r.question.answers) for r in answerable),
            f1=_percent(overlap for overlap, _ in overlaps),
            right=_percent(answered and overlap >= RIGHT_F1 for overlap, answered in overlaps),
            wrong=_percent(answered and overlap < RIGHT_F1 for overlap, answered in overlaps),
            refused=_percent(not result.answered for result in answerable),
            recall=_percent(result.retrieved for result in answerable),
            unanswerable_answered=_percent(r.answered for r in results if not r.question.answers),
            n_answerable=len(answerable),
            total=len(results),
        )


@overload
def evaluate(
    data: PathName | Iterable[Example],
    *,
    reader: Reader | None = None,
    documents: None = None,
    min_score: float | None = None,
) -> Scores: ...
@overload
def evaluate(
    data: PathName | Iterable[Example | Question],
    *,
    reader: Reader | None = None,
    documents: Documents,
    min_score: float | None = None,
) -> CollectionScores: ...
def evaluate(
    data: PathName | Iterable[Example | Question],
    *,
    reader: Reader | None = None,
    documents: Documents | None = None,
    min_score: float | None = None,
) -> Scores | CollectionScores:
    """Score ``reader``, or the bundled one, on a file of questions or on examples.

    :param documents: Files and folders, or a collection, to ask in place of each one's context.
    :param min_score: The score below which there is no answer. By default it is the model's own,
        or 0 if every question has an answer in its context.
    """
    check_choice(1, min_score)
    if not isinstance(reader, Reader | None):
        raise HoloQAError(f"reader must be a Reader, as from Reader.load(folder), not {reader!r}")
    if documents is not None:
        questions = _questions(data)
        if not isinstance(documents, Collection):
            documents = Collection.open(documents, reader=reader)
        elif reader not in (None, documents.reader):
            raise HoloQAError("a collection has its own reader; give reader= to Collection.open")
        asked = track(questions, "Answering", len(questions))
        return CollectionScores.of([judge(documents, one, min_score) for one in asked])
    # By position, since the examples of several files may share ids.
    examples = [replace(one, id=str(n)) for n, one in enumerate(read_examples(data, notify))]
    min_score = threshold_for(all(example.references for example in examples), min_score)
    found = predict(reader or Reader.load(), examples, min_score)
    return score(examples, dict(track(found, "Answering", len(examples))))


def judge(collection: Collection, question: Question, min_score: float | None = None) -> Result:
    """Ask ``collection`` one question."""
    answers = collection.ask(question.text, min_score=0)
    threshold = collection.threshold if min_score is None else min_score
    hits = collection.search(question.text, RECALL_DEPTH)
    return Result(
        question,
        answer="".join(answer.answer for answer in answers),
        answered=any(answer.score >= threshold for answer in answers),
        retrieved=any(holds_answer(hit.passage, question) for hit in hits),
    )


def holds_answer(passage: Passage, question: Question) -> bool:
    """Say whether ``passage`` has a right answer in it, and is from the right file."""
    found, wanted = (f"/{path}".replace("\\", "/") for path in (passage.source, question.source))
    is_source = not question.source or found.endswith(wanted.replace("/./", "/"))
    return is_source and contains(passage.text, question.answers)


def _questions(data: PathName | Iterable[Example | Question]) -> list[Question]:
    if isinstance(data, str | os.PathLike):
        return read_questions(os.fspath(data))
    questions = [
        Question(one.question, tuple(reference.text for reference in one.references))
        if isinstance(one, Example)
        else one
        for one in data
    ]
    if not questions or not all(isinstance(one, Question) for one in questions):
        raise HoloQAError("expected a path, or at least one question or example")
    return questions


def _percent(values: Iterable[float]) -> float | None:
    listed = list(values)
    return 100 * sum(listed) / len(listed) if listed else None
