"""What an annotator makes of a text."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from holoqa.arrays import Ints
from holoqa.vectors.table import Lookup

Labels = Mapping[str, Sequence[str]]
"""Each slot's labels, in the order of the tag columns. Label 0 is "", the empty slot."""


def slot_columns(labels: Labels, slots: Iterable[str]) -> list[int]:
    """Return the columns of ``Tokens.tags`` that hold ``slots``."""
    return [list(labels).index(slot) for slot in slots]


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of one text; ``text[starts[i]:ends[i]]`` is token ``i`` as it was written.

    :param words: Each token's spelling for look-up and matching.
    :param lowered: The same in lower case.
    :param lemmas: Each token's lemma, or a number that stands for its stem.
    :param starts: Offsets in code points, ``(n_tokens,)``.
    :param ends: Exclusive offsets, ``(n_tokens,)``.
    :param tags: Indices into the annotator's labels, ``(n_tokens, n_slots)``.
    :param lookup: What the annotator found in a vector table, which saves a reader looking again.
    """

    words: list[str]
    lowered: list[str]
    lemmas: Sequence[Hashable]
    starts: Ints
    ends: Ints
    tags: Ints
    lookup: Lookup | None = None


class Annotator(Protocol):
    """Splits texts into tokens and tags them."""

    @property
    def name(self) -> str:
        """What ``load_annotator`` knows it by."""

    @property
    def identity(self) -> str:
        """A name that changes whenever the tags could."""

    @property
    def labels(self) -> Labels:
        """The labels behind ``Tokens.tags``."""

    def annotate(self, texts: Iterable[str]) -> Iterator[Tokens]:
        """Yield each text's tokens, which do not depend on the other texts."""

    def save(self, folder: Path) -> str:
        """Store what a model in ``folder`` needs, and return the name that loads it again."""
