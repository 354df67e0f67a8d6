"""The JSON that the API takes and gives. These docstrings appear in the OpenAPI document."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from holoqa.limits import MAX_BATCH_QUESTIONS, MAX_TAGGED_CHARACTERS, MAX_TOP_K
from holoqa.text.blocks import Kind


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
    where: dict[str, Any] | None = None
    """The metadata that a served document must have: a value, or a list of which any will do.
    The key "source" takes a glob."""


class AskRequest(Choice, Question):
    """One question."""


class BatchRequest(Choice):
    """Many questions, each answered as if it were asked alone."""

    questions: Annotated[list[Question], Field(max_length=MAX_BATCH_QUESTIONS, fail_fast=True)]


class TokensRequest(_Request):
    """A text to tokenise and tag."""

    text: Annotated[str, Field(max_length=MAX_TAGGED_CHARACTERS)]


class Place(_Request):
    """An answer, as it was given. Its other fields are ignored."""

    model_config = ConfigDict(extra="ignore")

    answer: str
    start: Annotated[int, Field(ge=0)]
    page: int | None = None
    passage: str
    passage_start: int


class PassagesRequest(_Request):
    """A stretch of a served document, or of a context."""

    source: str | None = None
    context: str | None = None
    around: Place | None = None
    """The answer to find and mark."""
    offset: Annotated[int | None, Field(ge=0)] = None
    """How many passages to skip. By default the answer is in the middle."""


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
    section: list[str]
    """The headings above it, outermost first."""
    line: int | None
    """Counted from 1, in a context, or in a text or Markdown file."""
    metadata: dict[str, Any]
    """A JSON Lines record's other fields."""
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


class Segment(_Reply):
    """A heading, paragraph, list item or piece of code, or one cell of a row or field."""

    kind: Kind
    label: str
    """A cell's column name, or a value's label; "" for none."""
    text: str
    mark: tuple[int, int] | None
    """Where in the text the answer starts and ends, if it is here."""


class Passage(_Reply):
    """A few blocks, or one row of a table."""

    page: int | None
    section: list[str]
    caption: str
    """Its table's caption, or its list's lead-in."""
    segments: list[Segment]


class PassagesReply(_Reply):
    """Some of a document's passages, in order."""

    passages: list[Passage]
    offset: int
    """How many come before these."""
    total: int


class Served(_Reply):
    """A file that is searched."""

    source: str


class Skipped(_Reply):
    """A file or folder that is not searched."""

    source: str
    reason: str


class DocumentsReply(_Reply):
    """What was found under the served paths."""

    documents: list[Served]
    skipped: list[Skipped]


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
