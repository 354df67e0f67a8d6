"""Answer questions from files and folders."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from holoqa.documents.bm25 import respell_codes
from holoqa.documents.retriever import Retriever
from holoqa.documents.scoring import Scoring
from holoqa.documents.search import Hit
from holoqa.documents.snapshot import Skipped
from holoqa.reading.answer import Answer
from holoqa.reading.choice import check_choice, choose
from holoqa.reading.layout import Layout
from holoqa.reading.reader import Annotated, Reader
from holoqa.text.checks import check_question
from holoqa.text.tokeniser import tokenise

PathName = str | os.PathLike[str]

N_READ = 6  # of the passages found, unless the collection is small enough to be read whole
_N_ANNOTATED = 512  # passages whose tags are kept, since questions tend to stay on a topic
_QUESTION = re.compile(r"(?i)\?|\b(?:what|which|who|whom|whose|when|where|why|how)\b")


class Collection:
    """Documents that can be asked questions. It follows their changes, and threads may share it."""

    def __init__(self, retriever: Retriever, reader: Reader) -> None:
        self.reader = reader
        self._retriever = retriever
        self._scoring = Scoring.load()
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

    def __len__(self) -> int:
        """Return the number of passages."""
        return len(self._retriever)

    @property
    def roots(self) -> list[Path]:
        """The absolute paths that every answer's ``source`` begins with."""
        return self._retriever.roots

    @property
    def skipped(self) -> list[Skipped]:
        """The files that are not searched, each with its ``path`` and ``reason``."""
        return self._retriever.skipped

    @property
    def threshold(self) -> float:
        """The score below which, by default, the best span counts as no answer."""
        return self.reader.threshold

    def refresh(self) -> None:
        """Take in every change now. Asking does so too, but in a large folder not at once."""
        self._retriever.refresh()

    def ask(self, question: str, top_k: int = 1, *, min_score: float | None = None) -> list[Answer]:
        """Return up to ``top_k`` different answers, best first; ``[]`` if there is none.

        :param min_score: As for :meth:`Reader.ask`.
        """
        check_choice(top_k, min_score)
        hits = self.search(question)
        texts = [hit.passage.text for hit in hits]
        given = (word for text in texts for word in tokenise(text.lower())[0])
        meant = self.reader.annotate_question(respell_codes(_as_question(question), texts), given)
        ranked = self._rank(meant, hits if self._retriever.is_small else hits[:N_READ])
        return choose(_distinct(ranked), top_k, min_score, self.threshold)

    def search(self, question: str) -> list[Hit]:
        """Return the passages most likely to answer ``question``, best first, without reading."""
        check_question(question)
        return sorted(self._retriever.search(question), key=self._ceiling, reverse=True)

    def _ceiling(self, hit: Hit) -> float:
        """Return what an answer from ``hit`` would score if the reader were certain of it."""
        return self._scoring.score(hit, self.reader.model.config.calibration.score(0, 0))

    def _rank(self, question: Annotated, hits: list[Hit]) -> Iterator[Answer]:
        """Yield answers best first, reading a passage only once it could hold the next best."""
        # Each passage stands in the heap under its best answer left, or its ceiling while unread.
        heap: list[tuple[float, int, Answer | None]]
        heap = [(-self._ceiling(hit), place, None) for place, hit in enumerate(hits)]
        answers = [self._read(question, hit) for hit in hits]
        while heap:
            _, place, answer = heapq.heappop(heap)
            if answer:
                yield answer
            if following := next(answers[place], None):
                heapq.heappush(heap, (-following.score, place, following))

    def _read(self, question: Annotated, hit: Hit) -> Iterator[Answer]:
        layout = Layout.of(hit.passage)
        for answer in self.reader.rank(question, self._annotate(layout.text), layout):
            yield replace(answer, score=self._scoring.score(hit, answer.score))


def _as_question(query: str) -> str:
    """Make a question of keywords, since the reader has only ever seen questions."""
    return query if _QUESTION.search(query) else f"What is {query.strip()}?"


def _distinct(answers: Iterable[Answer]) -> Iterator[Answer]:
    """Leave out an answer that has been given, whichever file it comes from."""
    given = set()
    for answer in answers:
        if (words := tuple(answer.answer.casefold().split())) not in given:
            given.add(words)
            yield answer
