"""Find passages in files, which may change at any time, or in documents that a program gives."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from holoqa.documents.cache import CacheError, Manifest, index_folder, load_index, update_index
from holoqa.documents.filters import Where
from holoqa.documents.index import Index
from holoqa.documents.search import Hit
from holoqa.documents.snapshot import N_WATCHED, Skipped, Snapshot, Stamp, stamp
from holoqa.errors import HoloQAError
from holoqa.formats.document import Document, identified, searchable
from holoqa.text.passages import Passage, split_passages

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


@dataclass(frozen=True)
class _State:
    """Replaced whole, so that a search in another thread keeps the one that it began with."""

    snapshot: Snapshot
    index: Index
    manifest: Manifest


class Retriever:
    """Searches the documents under ``roots``, keeping their index up to date.

    :ivar folder: Where the index is stored, or ``None`` if it is in memory.
    """

    def __init__(self, roots: Sequence[Path], exclude: Sequence[str] = ()) -> None:
        self.roots = sorted(set(roots))
        self.folder: Path | None = None
        self._exclude = exclude
        self._lock = threading.Lock()
        try:
            self.folder = index_folder(self.roots, exclude)
        except CacheError as error:
            self._leave_cache(error)
        self._cache = self.folder and self.folder.parent
        snapshot = Snapshot(self.roots, exclude, self._cache)
        self._state = _State(snapshot, *self._index(snapshot.files, None))

    @classmethod
    def open(cls, paths: Iterable[object], exclude: object = ()) -> Self:
        """Check what a user gave: paths or lists of them, and a pattern or a list of them."""
        roots = [absolute_path(path, must_exist=True) for one in paths for path in _listed(one)]
        if not roots:
            raise HoloQAError("name at least one file or folder")
        retriever = cls(
            roots, [_pattern(one) for one in _listed(() if exclude is None else exclude)]
        )
        if len(retriever.roots) == 1:
            for skipped in retriever.skipped:
                if skipped.path == str(roots[0]):
                    raise HoloQAError(str(skipped))
        return retriever

    def __len__(self) -> int:
        return len(self._state.index)

    @property
    def index(self) -> Index:
        """The index, brought up to date."""
        return self._current(None).index

    @property
    def counts(self) -> Mapping[str, int]:
        """The number of passages in each file that is searched, by path."""
        return self._state.manifest.counts

    @property
    def skipped(self) -> list[Skipped]:
        """What is not searched, by path."""
        state = self._state
        unread = (Skipped(path, reason) for path, reason in state.manifest.reasons.items())
        return sorted([*state.snapshot.skipped, *unread])

    def search(self, question: str, limit: int = 10, where: Where | None = None) -> list[Hit]:
        """Return the best passages for ``question``, each from a file that is as it was read."""
        return self._verified(
            lambda index: index.search(question, limit, where), lambda hit: hit.passage.path
        )

    def passages(self, source: str) -> list[Passage]:
        """Return the passages of one file or record, as it is now."""
        return self._verified(lambda index: index.passages(source), lambda passage: passage.path)

    def _verified[Found](
        self, find: Callable[[Index], list[Found]], path_of: Callable[[Found], str]
    ) -> list[Found]:
        outdated = None
        for _ in range(2):  # a file that changes yet again is left out
            state = self._current(outdated)
            found = find(state.index)
            paths = set(map(path_of, found))
            changed = {path for path in paths if stamp(path) != state.manifest.files[path]}
            if not changed:
                break
            outdated = state
        return [one for one in found if path_of(one) not in changed]

    def refresh(self) -> None:
        """Look at every file now."""
        with self._lock:
            self._walk()

    def _current(self, outdated: _State | None) -> _State:
        with self._lock:
            state = self._state
            is_current = state is not outdated and state.snapshot.is_current()
            if not (is_current and state.manifest.is_intact(N_WATCHED)):
                self._walk()
            return self._state

    def _walk(self) -> None:
        state, snapshot = self._state, Snapshot(self.roots, self._exclude, self._cache)
        if snapshot.files == state.snapshot.files and state.manifest.is_intact():
            self._state = replace(state, snapshot=snapshot)
        else:
            self._state = _State(snapshot, *self._index(snapshot.files, state))

    def _index(self, files: Mapping[str, Stamp], old: _State | None) -> tuple[Index, Manifest]:
        if self.folder:
            try:
                return load_index(self.folder, files)
            except CacheError as error:
                self._leave_cache(error)
        if old and old.manifest.is_intact():
            return update_index(old.index, old.manifest, files, None)
        return update_index(Index.in_memory([]), Manifest(), files, None)

    def _leave_cache(self, error: CacheError) -> None:
        message = f"indexing in memory: {error}"
        warnings.warn(message, RuntimeWarning, skip_file_prefixes=(_PACKAGE,), stacklevel=2)
        self.folder = None


class MemoryRetriever:
    """Searches ``documents``, which have no files and never change."""

    def __init__(self, documents: Iterable[Document | str]) -> None:
        self.roots: list[Path] = []
        self.skipped: list[Skipped] = []
        self.counts: dict[str, int] = {}
        self._metadata: dict[str, dict[str, Any]] = {}
        self.index = Index.in_memory(self._passages(documents))

    def __len__(self) -> int:
        return len(self.index)

    def search(self, question: str, limit: int = 10, where: Where | None = None) -> list[Hit]:
        """Return the best passages for ``question``, with their metadata as it was given."""
        return [
            replace(hit, passage=replace(hit.passage, metadata=self._metadata[hit.passage.source]))
            for hit in self.index.search(question, limit, where)
        ]

    def passages(self, source: str) -> list[Passage]:
        """Return the passages of one document."""
        return self.index.passages(source)

    def refresh(self) -> None:
        """Do nothing."""

    def _passages(self, documents: Iterable[Document | str]) -> Iterator[Passage]:
        for document in identified(documents):
            source, part = str(document.id), document.part()
            if source in self._metadata:
                raise HoloQAError(f"two documents have the id {source!r}")
            self._metadata[source] = part.metadata
            passages = list(split_passages(replace(part, metadata=searchable(part.metadata))))
            self.counts[source] = len(passages)
            yield from passages


def absolute_path(name: object, *, must_exist: bool = False) -> Path:
    """Return the path by which the file or folder ``name`` and its index are known."""
    if not isinstance(name, str | os.PathLike) or not name:
        raise HoloQAError(f"expected the path of a file or folder, not {name!r}")
    try:
        path = Path(name).expanduser().absolute()
        if must_exist:
            path.stat()
    except (OSError, RuntimeError, ValueError) as error:  # also an unknown ~user, or a NUL
        raise HoloQAError(f"{name}: {getattr(error, 'strerror', error)}") from error
    return path.resolve() if ".." in path.parts else path


def _listed(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def _pattern(given: object) -> str:
    if not isinstance(given, str):
        raise HoloQAError(f'expected a pattern to exclude, such as "drafts/**", not {given!r}')
    return given
