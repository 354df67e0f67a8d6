"""What the endpoints do, apart from HTTP."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from holoqa.documents.collection import Collection
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_BATCH_ANSWERS
from holoqa.reading.answer import Answer
from holoqa.reading.reader import Reader
from holoqa.server import schemas
from holoqa.text.checks import check_question
from holoqa.text.sentences import sentence_around
from holoqa.text.tokens import slot_columns

_log = logging.getLogger(__name__)


class UnavailableError(Exception):
    """The documents cannot be read, through no fault of the client's."""


class Documents:
    """A collection whose answers and errors do not tell where on the server it lies."""

    def __init__(self, paths: Sequence[Path], reader: Reader, exclude: Sequence[str] = ()) -> None:
        self.collection = Collection.open(*paths, exclude=exclude, reader=reader)
        self._names = _short_names(self.collection.roots)

    def ask(self, question: str, top_k: int, min_score: float | None) -> list[Answer]:
        """Answer a ``question`` that has been checked."""
        try:
            answers = self.collection.ask(question, top_k, min_score=min_score)
        except (HoloQAError, OSError) as error:
            _log.error("%s", error)
            raise UnavailableError("the documents cannot be read; see the server's log") from error
        return [replace(one, source=one.source and self._name(one.source)) for one in answers]

    def _name(self, source: str) -> str:
        # Cut as text, not as a path: a record's id follows the file's name, and may hold slashes.
        root = max((root for root in self._names if source.startswith(root)), key=len)
        return self._names[root] + source.removeprefix(root)


def _short_names(roots: Sequence[Path]) -> dict[str, str]:
    """Name each root by the fewest last parts that tell the roots apart."""
    depth = next(n for n in count(1) if len({root.parts[-n:] for root in roots}) == len(roots))
    return {str(root): str(Path(*root.parts[-depth:])) for root in roots}


@dataclass(frozen=True, slots=True)
class Service:
    """Answers from pasted passages, and from ``documents`` if there are any. Threads share it."""

    reader: Reader
    documents: Documents | None = None

    def ask(self, request: schemas.AskRequest) -> schemas.AskReply:
        """Answer one question."""
        self._check(request)
        return self._answer([request], request)[0]

    def ask_batch(self, request: schemas.BatchRequest) -> schemas.BatchReply:
        """Answer every question, or refuse the batch before reading any."""
        if len(request.questions) * request.top_k > MAX_BATCH_ANSWERS:
            raise HoloQAError(
                f"questions times top_k is past the limit of {MAX_BATCH_ANSWERS:,} answers"
            )
        for index, question in enumerate(request.questions):
            try:
                self._check(question)
            except HoloQAError as error:
                raise HoloQAError(f"questions[{index}]: {error}") from error
        return schemas.BatchReply(results=self._answer(request.questions, request))

    def tokens(self, request: schemas.TokensRequest) -> schemas.TokensReply:
        """Tokenise and tag a text as the model does before it reads."""
        text, model = request.text, self.reader.model
        labels, slots = model.annotator.labels, model.config.architecture.slots
        columns = dict(zip(slots, slot_columns(labels, slots), strict=True))
        (tokens,) = model.annotator.annotate([text])
        rows = zip(tokens.starts.tolist(), tokens.ends.tolist(), tokens.tags.tolist(), strict=True)
        return schemas.TokensReply(
            tokens=[
                schemas.Token(
                    text=text[start:end],
                    start=start,
                    end=end,
                    tags={slot: labels[slot][tags[column]] for slot, column in columns.items()},
                )
                for start, end, tags in rows
            ]
        )

    def _check(self, asked: schemas.Question) -> None:
        check_question(asked.question)
        if asked.context is None and self.documents is None:
            raise HoloQAError("give a context, since this server has no documents")

    def _answer(
        self, questions: list[schemas.Question], choice: schemas.Choice
    ) -> list[schemas.AskReply]:
        pairs = [(one.question, one.context) for one in questions if one.context is not None]
        read = iter(self.reader.ask_many(pairs, choice.top_k, min_score=choice.min_score))
        found = (
            self.documents.ask(one.question, choice.top_k, choice.min_score)
            if one.context is None and self.documents
            else next(read)
            for one in questions
        )
        return [schemas.AskReply(answers=list(map(_with_sentence, answers))) for answers in found]


def _with_sentence(answer: Answer) -> schemas.Answer:
    offset = answer.passage_start
    low, high = sentence_around(answer.passage, answer.start - offset, answer.end - offset)
    return schemas.Answer(
        answer=answer.answer,
        score=answer.score,
        start=answer.start,
        end=answer.end,
        source=answer.source,
        page=answer.page,
        sentence=answer.passage[low:high],
        sentence_start=offset + low,
        passage=answer.passage,
        passage_start=offset,
    )
