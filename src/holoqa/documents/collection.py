"""Answer questions from files and folders."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Self

from holoqa.documents.bm25 import respell_codes
from holoqa.documents.extraction import MIN_SCORE, Row, as_row, columns
from holoqa.documents.filters import Where
from holoqa.documents.retriever import MemoryRetriever, Retriever
from holoqa.documents.scoring import SKIMMED, VERIFIED, ScoredHit
from holoqa.documents.search import Hit
from holoqa.documents.snapshot import Skipped
from holoqa.formats.document import Document
from holoqa.reading.answer import Answer, check_choice, check_count, choose, distinct
from holoqa.reading.reader import Reader, map_in_threads
from holoqa.text.checks import check_question
from holoqa.text.passages import Passage
from holoqa.text.tokeniser import tokenise

PathName = str | os.PathLike[str]

N_READ = 6  # passages, unless there are so few that all are read
_N_SEARCHED = 10  # at least, since coverage changes their order
_N_ANNOTATED = 512  # passages whose tags are kept, since questions tend to stay on a topic
_QUESTION = re.compile(r"(?i)\?|\b(?:what|which|who|whom|whose|when|where|why|how)\b")


class Collection:
    """Documents that can be asked questions. It follows their changes, and threads may share it."""

    def __init__(self, retriever: Retriever | MemoryRetriever, reader: Reader) -> None:
        self.reader = reader
        self._retriever = retriever
        self._scoring = VERIFIED if reader.model.verifier else SKIMMED
        self._annotate = lru_cache(_N_ANNOTATED)(lambda text: reader.annotate(text).slimmed())

    @classmethod
    def open(
        cls,
        *paths: PathName | Iterable[PathName],
        exclude: str | Iterable[str] = (),
        reader: Reader | None = None,
    ) -> Self:
        """Index files and folders, or bring the index that they already have up to date.

        :param exclude: Patterns to leave out, like the lines of a ``.gitignore`` in each folder.
        :param reader: By default, the bundled one.
        """
        return cls(Retriever.open(paths, exclude), reader or Reader.load())

    @classmethod
    def from_documents(
        cls, documents: Iterable[Document | str], *, reader: Reader | None = None
    ) -> Self:
        """Index ``documents`` in memory. No two may have the same id."""
        return cls(MemoryRetriever(documents), reader or Reader.load())

    def __len__(self) -> int:
        """Return the number of passages."""
        return len(self._retriever)

    @property
    def roots(self) -> list[Path]:
        """The absolute paths that every answer's ``source`` begins with."""
        return self._retriever.roots

    @property
    def sources(self) -> list[str]:
        """The path of each file that is searched, or the id of each document."""
        return list(self._retriever.counts)

    @property
    def skipped(self) -> list[Skipped]:
        """The files that are not searched, each with its ``path`` and ``reason``."""
        return self._retriever.skipped

    @property
    def threshold(self) -> float:
        """The score below which, by default, the best span counts as no answer."""
        return max(self.reader.threshold, self._scoring.min_score)

    def refresh(self) -> None:
        """Take in every change now. Asking does so too, but in a large folder not at once."""
        self._retriever.refresh()

    def passages(self, source: str) -> list[Passage]:
        """Return a document's passages in order, or ``[]`` if it is not in the collection."""
        return self._retriever.passages(source)

    def ask(
        self,
        question: str,
        top_k: int = 1,
        *,
        min_score: float | None = None,
        where: Where | None = None,
    ) -> list[Answer]:
        """Return up to ``top_k`` different answers, best first; ``[]`` if there is none.

        :param min_score: As for :meth:`Reader.ask`.
        :param where: The metadata that a document must have: a value, or a list of which any will
            do. The key ``"source"`` takes a glob.
        """
        check_choice(top_k, min_score)
        hits = self._search(question, _N_SEARCHED, where)
        if len(hits) == _N_SEARCHED < len(self):  # the search chose these among others
            hits = hits[:N_READ]
        return choose(distinct(self._rank(question, hits)), top_k, min_score, self.threshold)

    def search(self, question: str, top_k: int = 10, *, where: Where | None = None) -> list[Hit]:
        """Return the passages most likely to answer ``question``, best first, without reading."""
        check_count(top_k, "top_k")
        return self._search(question, max(top_k, _N_SEARCHED), where)[:top_k]

    def extract(
        self,
        fields: Mapping[str, str],
        *,
        min_score: float | None = None,
        where: Where | None = None,
    ) -> Iterator[Row]:
        """Ask each document every ``{name: question}``, on all cores, and yield a row for each.

        :param min_score: The score below which a field is ``None``; by default at least 0.5.
        """
        columns(fields)
        check_choice(1, min_score)
        threshold = max(self.threshold, MIN_SCORE) if min_score is None else min_score
        self.refresh()
        index = self._retriever.index

        def best(question: str, source: str) -> Answer | None:
            hits = index.search_source(question, N_READ, source)
            answer = next(self._rank(question, hits, threshold), None)
            return answer if answer and answer.score >= threshold else None

        def row(source: str) -> Row:
            return as_row(source, {name: best(asked, source) for name, asked in fields.items()})

        # A document in memory has its row even if it is blank, and so has no passage.
        return map_in_threads(row, index.sources(where) if where or self.roots else self.sources)

    def _search(self, question: str, limit: int, where: Where | None) -> list[Hit]:
        check_question(question)
        return sorted(
            self._retriever.search(question, limit, where), key=self._ceiling, reverse=True
        )

    def _ceiling(self, hit: Hit) -> float:
        """Return what the skimmer's answer from ``hit`` would score if it were certain of it."""
        return SKIMMED.score(hit, self.reader.model.config.calibration.score(0, 0))

    def _rank(self, question: str, hits: list[Hit], min_score: float = 0) -> Iterator[Answer]:
        """Yield answers best first, from those hits that could give one of ``min_score``."""
        texts, certain = (
            [hit.passage.text for hit in hits],
            self.reader.model.calibration.score(0, 0),
        )
        hopeful = [hit for hit in hits if self._scoring.score(hit, certain) >= min_score]
        given = (word for text in texts for word in tokenise(text.lower())[0])
        meant = self.reader.annotate_question(respell_codes(as_question(question), texts), given)
        return self.reader.rank(meant, [ScoredHit(hit, self._annotate) for hit in hopeful])


def as_question(query: str) -> str:
    """Make a question of keywords, since the reader has only ever seen questions."""
    return query if _QUESTION.search(query) else f"What is {query.strip()}?"
