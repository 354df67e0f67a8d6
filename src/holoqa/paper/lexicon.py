"""The paper's vocabulary: each word, tag and entity type that a corpus has together."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.datasets.examples import Example
from holoqa.datasets.files import stream_questions
from holoqa.decoding import decode, naming, read_blocks
from holoqa.errors import HoloQAError
from holoqa.hrr import Formula, SlotCodebook
from holoqa.progress import track
from holoqa.text.tokens import Annotator, Labels, slot_columns
from holoqa.vectors.files import write_word2vec
from holoqa.vectors.table import N_RESERVED, UNKNOWN, WordVectors, typical_norm

SLOTS = ("pos", "ent")
"""The slots that the paper binds."""

_QUESTION_SUFFIXES = {".json", ".jsonl", ".csv", ".tsv"}
_BLANK_LINE = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class Lexicon:
    """Tagged words, commonest first.

    :param words: Each entry's word as the table spells it, or in lower case if it is unknown.
    :param tags: Each entry's tag and entity type, ``(n_entries, 2)``.
    :param labels: The labels behind ``tags``.
    """

    words: list[str]
    tags: Ints
    labels: Labels
    table: WordVectors

    @classmethod
    def of(cls, texts: Sequence[str], annotator: Annotator, table: WordVectors) -> Self:
        """Annotate ``texts`` and collect their entries."""
        columns = slot_columns(annotator.labels, SLOTS)
        written: Counter[tuple[Any, ...]] = Counter()
        for tokens in track(annotator.annotate(texts), "Annotating", len(texts)):
            written.update(zip(tokens.words, *tokens.tags.T[columns].tolist(), strict=True))
        counts: Counter[tuple[Any, ...]] = Counter()
        rows = table.rows([word for word, *_ in written])
        for row, ((word, *tags), count) in zip(rows, written.items(), strict=True):
            counts[word.lower() if row == UNKNOWN else table.words[row - N_RESERVED], *tags] += (
                count
            )
        entries = [entry for entry, _ in counts.most_common()]
        return cls(
            words=[entry[0] for entry in entries],
            tags=np.array([entry[1:] for entry in entries], np.int64).reshape(-1, len(SLOTS)),
            labels={slot: annotator.labels[slot] for slot in SLOTS},
            table=table,
        )

    def __len__(self) -> int:
        return len(self.words)

    def __add__(self, other: Self) -> Self:
        return replace(self, words=self.words + other.words, tags=np.r_[self.tags, other.tags])

    def take(self, entries: Sequence[int] | Ints) -> Self:
        """Return the entries with these indices."""
        words = [self.words[entry] for entry in entries]
        return replace(self, words=words, tags=self.tags[np.asarray(entries, np.int64)])

    def known(self) -> Self:
        """Return the entries whose word has a vector other than zero."""
        return self.take(np.flatnonzero(self.vectors().any(axis=1)))

    def one_for_each(self, names: Sequence[str]) -> Self:
        """Of entries with equal ``names``, keep the first, which is the commonest."""
        firsts: dict[str, int] = {}
        for entry, name in enumerate(names):
            firsts.setdefault(name, entry)
        return self.take(list(firsts.values()))

    def keys(self) -> list[str]:
        """Return the paper's name for each entry, such as ``fishVB`` or ``fishNNPPERSON``."""
        tag_names, entity_names = self.labels.values()
        return [
            word.lower() + tag_names[tag] + entity_names[entity]
            for word, (tag, entity) in zip(self.words, self.tags.tolist(), strict=True)
        ]

    def vectors(self) -> Floats:
        """Return the uncompressed word vectors, ``(n_entries, dim)``."""
        return self.table.matrix[self.table.rows(self.words)]

    def compressed(self, formula: Formula, seed: int = 0) -> Floats:
        """Return the compressed tokens, ``(n_entries, dim)``."""
        codebook = draw_codebook(formula, self.labels, self.table, seed)
        return codebook.compose(self.vectors(), self.tags)

    def export(self, path: Path, formula: Formula, seed: int = 0) -> int:
        """Write one compressed token for each key as word2vec text, and return how many."""
        distinct = self.one_for_each(self.keys())
        write_word2vec(path, distinct.keys(), distinct.compressed(formula, seed))
        return len(distinct)


def draw_codebook(formula: Formula, labels: Labels, table: WordVectors, seed: int) -> SlotCodebook:
    """Draw a codebook for the paper's slots: the one that a network with this seed starts from."""
    sizes = {slot: len(labels[slot]) for slot in SLOTS}
    return SlotCodebook.draw(formula, sizes, table.dim, typical_norm(table.matrix), seed)


def read_corpus(path: Path) -> list[str]:
    """Return the distinct passages and questions of a QA file, or the paragraphs of a text."""
    if _QUESTION_SUFFIXES.intersection(map(str.lower, path.suffixes[-2:])):
        examples = (one for one in stream_questions(path) if isinstance(one, Example))
        texts = [text for example in examples for text in (example.context, example.question)]
    else:
        with naming(path):
            content = decode(b"".join(read_blocks(path)))
            if "\0" in content:
                raise HoloQAError("binary, not plain text or a file of questions")
        texts = _BLANK_LINE.split(content)
    if not any(text.strip() for text in texts):
        raise HoloQAError(f"{path}: there is no text in it")
    return list(dict.fromkeys(texts))
