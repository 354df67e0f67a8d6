"""The JSON that the API takes and gives. These docstrings appear in the OpenAPI document."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from holoqa.limits import MAX_BATCH_QUESTIONS, MAX_TAGGED_CHARACTERS, MAX_TOP_K


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class _Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Question(_Request):
    """A question, and where to look for its answer."""

    question: str
    context: str | None = None
    """The text to read. Without it, the served documents are asked."""


class Choice(_Request):
    """Which answers to return."""

    top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K)] = 1
    """The most answers to give to a question."""
    min_score: Annotated[float | None, Field(ge=0, le=1)] = None
    """Leave out answers that score less; 0 always answers. By default the model decides."""


class AskRequest(Choice, Question):
    """One question."""


class BatchRequest(Choice):
    """Many questions, each answered as if it were asked alone."""

    questions: Annotated[list[Question], Field(max_length=MAX_BATCH_QUESTIONS, fail_fast=True)]


class TokensRequest(_Request):
    """A text to tokenise and tag."""

    text: Annotated[str, Field(max_length=MAX_TAGGED_CHARACTERS)]


class Answer(_Reply):
    """A span of a context or a document. Offsets count code points, and ends are exclusive."""

    answer: str
    score: float
    """From 0 to 1: an estimate of how right the answer is."""
    start: int
    end: int
    source: str | None
    """The document, named from the served folder down."""
    page: int | None
    """Counted from 1, if the document has pages."""
    sentence: str
    """The whole sentences that the answer touches."""
    sentence_start: int
    passage: str
    """The text that was read around the answer."""
    passage_start: int


class AskReply(_Reply):
    """Answers that do not overlap, best first; none if nothing answers the question."""

    answers: list[Answer]


class BatchReply(_Reply):
    """One result for each question, in the order asked."""

    results: list[AskReply]


class Token(_Reply):
    """One token, as it was written."""

    text: str
    start: int
    end: int
    tags: dict[str, str]
    """The label in each slot that the model reads; "" for none."""


class TokensReply(_Reply):
    """A text's tokens, in order."""

    tokens: list[Token]


class Health(_Reply):
    """The server is ready."""

    status: Literal["ok"]
    version: str
    documents: bool
    """Whether there are documents to ask."""


class Refusal(_Reply):
    """Why a request was not answered."""

    detail: str
