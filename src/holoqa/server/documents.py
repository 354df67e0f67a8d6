"""The served documents, as a client may see them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from holoqa.documents.collection import Collection
from holoqa.errors import HoloQAError
from holoqa.reading.answer import Answer
from holoqa.reading.reader import Reader

_log = logging.getLogger(__name__)


class UnavailableError(Exception):
    """The documents cannot be read, through no fault of the client's."""


class Documents:
    """A collection whose answers and errors do not tell where on the server it lies."""

    def __init__(self, paths: Sequence[Path], reader: Reader, exclude: Sequence[str] = ()) -> None:
        self.collection = Collection.open(*paths, exclude=exclude, reader=reader)
        self._names = _short_names(self.collection.roots)

    def ask(self, question: str, top_k: int, min_score: float | None) -> list[Answer]:
        """Answer a ``question`` that has been checked."""
        try:
            answers = self.collection.ask(question, top_k, min_score=min_score)
        except (HoloQAError, OSError) as error:
            _log.error("%s", error)
            raise UnavailableError("the documents cannot be read; see the server's log") from error
        return [replace(one, source=one.source and self._name(one.source)) for one in answers]

    def _name(self, source: str) -> str:
        # Cut as text, not as a path: a record's id follows the file's name, and may hold slashes.
        root = max((root for root in self._names if source.startswith(root)), key=len)
        return self._names[root] + source.removeprefix(root)


def _short_names(roots: Sequence[Path]) -> dict[str, str]:
    """Name each root by the fewest last parts that tell the roots apart."""
    depth = next(n for n in count(1) if len({root.parts[-n:] for root in roots}) == len(roots))
    return {str(root): str(Path(*root.parts[-depth:])) for root in roots}
