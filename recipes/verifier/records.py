"""The passages and questions that each step of the verifier's recipe hands to the next."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from holoqa.text.blocks import Kind


@dataclass(slots=True)
class Question:
    """A question on one passage.

    :param origin: ``written`` by a person, made from a ``template``, or ``generated``.
    :param answer: Its start and end in the passage, by whoever made the question.
    :param answerable: The teacher's log-odds that there is an answer.
    :param spans: The teacher's best spans, each a start, an end and a probability.
    """

    text: str
    origin: str
    answer: tuple[int, int] | None
    answerable: float | None = None
    spans: list[tuple[int, int, float]] = field(default_factory=list)


@dataclass(slots=True)
class Record:
    """A passage as it is laid out for the readers.

    :param segments: Each block's or cell's kind, start and end in ``text``.
    """

    source: str
    document: str
    held_out: bool
    text: str
    segments: list[tuple[str, int, int]]
    questions: list[Question] = field(default_factory=list)

    @property
    def body_start(self) -> int:
        """Where the first block or cell below the headings begins."""
        return next((start for kind, start, _ in self.segments if kind != Kind.HEADING), 0)


def read_records(path: Path) -> list[Record]:
    """Read a file of JSON Lines."""
    with path.open(encoding="utf-8") as lines:
        rows = map(json.loads, lines)
        return [Record(*row, [Question(*one) for one in asked]) for *row, asked in rows]


def write_records(records: Iterable[Record], path: Path) -> None:
    """Write a file of JSON Lines, each record a list of its fields."""

    def listed(one: Record | Question) -> list[object]:
        return [getattr(one, name) for name in one.__slots__]

    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(record, default=listed) + "\n" for record in records)
