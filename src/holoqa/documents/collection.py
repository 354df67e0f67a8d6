"""Answer questions from files and folders."""

import heapq
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from holoqa.documents.index import Hit
from holoqa.documents.retriever import Retriever
from holoqa.documents.scoring import Scoring
from holoqa.documents.survey import Skipped
from holoqa.errors import HoloQAError
from holoqa.reading.answer import Answer
from holoqa.reading.choice import check_choice, choose
from holoqa.reading.layout import Layout
from holoqa.reading.reader import Annotated, Reader
from holoqa.text.checks import check_question
from holoqa.text.tokeniser import tokenise

PathName = str | os.PathLike[str]

N_READ = 6  # of the passages found, unless the collection is small enough to be read whole
_N_ANNOTATED = 512  # passages whose tags are kept, since questions tend to stay on a topic


class Collection:
    """Documents that can be asked questions. It follows their changes, and threads may share it."""

    def __init__(self, retriever: Retriever, reader: Reader) -> None:
        self.reader = reader
        self._retriever = retriever
        self._scoring = Scoring.load()
        self._annotate = lru_cache(_N_ANNOTATED)(lambda text: reader.annotate(text).slimmed())

    @classmethod
    def open(cls, *paths: PathName | Iterable[PathName], reader: Reader | None = None) -> Self:
        """Index files and folders, or bring the index that they already have up to date.

        :param reader: By default, the bundled one.
        """
        roots = {_root(path) for given in paths for path in _listed(given)}
        if not roots:
            raise HoloQAError("name at least one file or folder")
        collection = cls(Retriever(list(roots)), reader or Reader.load())
        if len(roots) == 1:
            for skipped in collection.skipped:
                if Path(skipped.path) in roots:
                    raise HoloQAError(str(skipped))
        return collection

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
        """Return up to ``top_k`` answers that do not overlap, best first; ``[]`` if there is none.

        :param min_score: As for :meth:`Reader.ask`.
        """
        check_choice(top_k, min_score)
        hits = self.search(question)
        given = (word for hit in hits for word in tokenise(hit.passage.text.lower())[0])
        meant = self.reader.annotate_question(question, given)
        ranked = self._rank(meant, hits if self._retriever.is_small else hits[:N_READ])
        return choose(ranked, top_k, min_score, self.threshold)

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


def _listed(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def _root(name: object) -> Path:
    if not isinstance(name, str | os.PathLike) or not name:
        raise HoloQAError(f"expected the path of a file or folder, not {name!r}")
    try:
        path = Path(name).expanduser().absolute()
        path.stat()
    except (OSError, RuntimeError, ValueError) as error:  # also an unknown ~user, or a NUL
        raise HoloQAError(f"{name}: {getattr(error, 'strerror', error)}") from error
    return path.resolve() if ".." in path.parts else path
