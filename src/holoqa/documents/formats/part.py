"""What a document is read as."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Part:
    """A text that offsets count from: a whole document, a page, or a record with its id."""

    text: str
    page: int | None = None
    record: str | None = None
    title: str | None = None
