"""What the endpoints do, apart from HTTP."""

import json
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from threading import Event

from holoqa.errors import HoloQAError
from holoqa.formats.document import Document
from holoqa.limits import MAX_BATCH_ANSWERS, MAX_REPLY_BYTES
from holoqa.reading.answer import Answer
from holoqa.reading.layout import lay_out
from holoqa.reading.reader import Reader
from holoqa.server import schemas
from holoqa.server.documents import Documents
from holoqa.server.replies import to_json
from holoqa.text.checks import check_context, check_question
from holoqa.text.passages import Passage
from holoqa.text.sentences import Span
from holoqa.text.tokens import slot_columns

_STEP_QUESTIONS, _STEP_CHARACTERS = 32, 250_000  # a batch can be stopped after this much
_N_PASSAGES = 20  # of a document, in one reply
_TOO_LARGE = (
    f"the reply is past the limit of {MAX_REPLY_BYTES:,} bytes; lower top_k, or ask less at once"
)


class NotFoundError(Exception):
    """There is no such document, or no such place in it."""


@dataclass(frozen=True, slots=True)
class Service:
    """Answers from pasted passages, and from ``documents`` if there are any. Threads share it."""

    reader: Reader
    documents: Documents | None = None

    def ask(self, request: schemas.AskRequest) -> schemas.AskReply:
        """Answer one question."""
        self._check(request)
        return self._answer([request], request, Event())[0]

    def ask_batch(self, request: schemas.BatchRequest, stop: Event) -> schemas.BatchReply:
        """Answer every question unless ``stop`` is set, or refuse the batch before reading any."""
        if len(request.questions) * request.top_k > MAX_BATCH_ANSWERS:
            raise HoloQAError(
                f"questions times top_k is past the limit of {MAX_BATCH_ANSWERS:,} answers"
            )
        for index, question in enumerate(request.questions):
            try:
                self._check(question)
            except HoloQAError as error:
                raise HoloQAError(f"questions[{index}]: {error}") from error
        return schemas.BatchReply(results=self._answer(request.questions, request, stop))

    def list_documents(self) -> schemas.DocumentsReply:
        """List the served and the skipped files."""
        served, skipped = self.documents.listing() if self.documents else ([], [])
        return schemas.DocumentsReply(
            documents=[schemas.Served(source=source) for source in served],
            skipped=[schemas.Skipped(source=one.path, reason=one.reason) for one in skipped],
        )

    def passages(self, request: schemas.PassagesRequest) -> schemas.PassagesReply:
        """Return a stretch of a document, with an answer marked in it."""
        if request.context is not None and request.source is None:
            passages = [layout.passage for layout in lay_out(Document(request.context))]
        elif request.source is None or request.context is not None:
            raise HoloQAError("give either a source or a context")
        elif not (passages := self.documents.passages(request.source) if self.documents else []):
            raise NotFoundError("no such document is served")
        marked, mark = _find(request.around, passages) if request.around else (0, None)
        offset = max(marked - _N_PASSAGES // 2, 0) if request.offset is None else request.offset
        shown = [
            _as_segments(passage, mark if index == marked else None)
            for index, passage in enumerate(passages[offset : offset + _N_PASSAGES], offset)
        ]
        return schemas.PassagesReply(passages=shown, offset=offset, total=len(passages))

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
        if asked.context is not None:
            check_context(asked.context)
        elif self.documents is None:
            raise HoloQAError("give a context, since this server has no documents")

    def _answer(
        self, questions: list[schemas.Question], choice: schemas.Choice, stop: Event
    ) -> list[schemas.AskReply]:
        if choice.where and questions and all(one.context is not None for one in questions):
            raise HoloQAError("where selects among the served documents, so leave out the context")
        results, n_bytes = [], 0
        for found in self._read(questions, choice):
            if stop.is_set():
                raise CancelledError
            answers = []
            for answer in map(_with_sentence, found):
                if (n_bytes := n_bytes + len(to_json(answer))) > MAX_REPLY_BYTES:
                    raise HoloQAError(_TOO_LARGE)
                answers.append(answer)
            results.append(schemas.AskReply(answers=answers))
        return results

    def _read(
        self, questions: list[schemas.Question], choice: schemas.Choice
    ) -> Iterator[list[Answer]]:
        top_k, min_score = choice.top_k, choice.min_score
        for step in _steps(questions):
            pairs = [(one.question, one.context) for one in step if one.context is not None]
            read = iter(self.reader.ask_many(pairs, top_k, min_score=min_score) if pairs else [])
            for one in step:
                if one.context is None and self.documents:
                    yield self.documents.ask(one.question, top_k, min_score, choice.where)
                else:
                    yield next(read)


def _steps(questions: list[schemas.Question]) -> Iterator[list[schemas.Question]]:
    step: list[schemas.Question] = []
    for question in questions:
        step.append(question)
        n_characters = sum(len(one.context or "") for one in step)
        if len(step) == _STEP_QUESTIONS or n_characters >= _STEP_CHARACTERS:
            yield step
            step = []
    yield step


def _with_sentence(answer: Answer) -> schemas.Answer:
    before, after = answer.surroundings()
    return schemas.Answer(
        answer=answer.answer,
        score=answer.score,
        start=answer.start,
        end=answer.end,
        source=answer.source,
        page=answer.page,
        section=list(answer.section),
        line=answer.line,
        # A record's 1e999 is read as infinity, which JSON cannot spell.
        metadata=json.loads(json.dumps(answer.metadata), parse_constant=lambda _: None),
        sentence=before + answer.answer + after,
        sentence_start=answer.start - len(before),
        passage=answer.passage,
        passage_start=answer.passage_start,
    )


def _find(place: schemas.Place, passages: list[Passage]) -> tuple[int, Span]:
    """Return which passage holds an answer, and where in its text."""
    for index, passage in enumerate(passages):
        # Rows can share a merged cell's offset, so the text that was read must match too.
        if (shift := passage.text.find(place.passage)) < 0:
            continue
        # The second is for a long context that repeats that text.
        for start in (shift + place.start - place.passage_start, place.start - passage.start):
            end = start + len(place.answer)
            if 0 <= start < end and passage.text[start:end] == place.answer:
                anchor = passage.locate(start, end)
                if (anchor.start, anchor.page) == (place.start, place.page):
                    return index, (start, end)
    raise NotFoundError("the document no longer has that answer there; ask again")


def _as_segments(passage: Passage, mark: Span | None) -> schemas.Passage:
    start, end = mark or (0, 0)
    segments = [
        schemas.Segment(
            kind=kind,
            label=label,
            text=passage.text[low:high],
            mark=(start - low, end - low) if low <= start < end <= high else None,
        )
        for kind, label, low, high in passage.segments
    ]
    return schemas.Passage(
        page=passage.page, section=list(passage.section), caption=passage.caption, segments=segments
    )
