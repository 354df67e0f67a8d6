"""The document model: every format is read as the blocks that a person sees."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple


class Kind(StrEnum):
    """What a block is."""

    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()  # of a list
    CODE = auto()
    ROW = auto()  # of a table, below its header
    FIELD = auto()  # a label and its value


class Cell(NamedTuple):
    """The value ``text[start:end]`` of a row or field, and its column name or label, if any."""

    label: str
    start: int
    end: int


class Anchor(NamedTuple):
    """A text from ``position`` up to its next anchor comes from ``source[start:end]``.

    The two match character for character, unless they differ in length, as ``&`` and ``&amp;`` do.
    """

    position: int
    start: int
    end: int
    page: int | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph, list item, piece of code, table row or field.

    :param text: As it is shown: not blank, and with no white space at either end.
    :param level: A heading's rank or a list item's depth, from 1.
    :param page: The page, slide or sheet that it begins on, from 1.
    :param page_breaks: Where in ``text`` each later page begins.
    :param cells: The values of a row or a field, in order. Answers come only from these.
    :param caption: Words shown elsewhere that say what it is about: its table's caption, or the
        term that it defines.
    :param anchors: The way back to :attr:`Part.source`, if there is one. The first is at 0.
    """

    kind: Kind
    text: str
    level: int = 0
    page: int | None = None
    page_breaks: tuple[int, ...] = ()
    cells: tuple[Cell, ...] = ()
    caption: str = ""
    anchors: tuple[Anchor, ...] = ()


@dataclass(frozen=True, slots=True)
class Part:
    """A whole document, or one record of a corpus.

    :param blocks: In reading order. They are gone through once.
    :param title: The title that it gives itself, outside its blocks.
    :param record: A record's id.
    :param source: The text that offsets count in. Without one they count in the blocks' texts,
        joined by blank lines, from the start of each page.
    :param verbatim: Whether each block is a slice of ``source``, as each passage then is.
    :param metadata: A record's other fields.
    """

    blocks: Iterable[Block]
    title: str = ""
    record: str | None = None
    source: str | None = None
    verbatim: bool = False
    metadata: dict[str, Any] = dataclasses.field(default_factory=dict)


def field(label: str, value: str, page: int | None = None) -> Block:
    """Return the block ``label: value``."""
    label = label.removesuffix(":").rstrip()
    text = f"{label}: {value}"
    return Block(Kind.FIELD, text, page=page, cells=(Cell(label, len(label) + 2, len(text)),))
