"""Find passages in files that may change at any time."""

import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from holoqa.documents.cache import CacheError, Manifest, index_folder, load_index, update_index
from holoqa.documents.index import Index
from holoqa.documents.search import Hit
from holoqa.documents.snapshot import N_WATCHED, Skipped, Snapshot, Stamp, stamp
from holoqa.errors import HoloQAError

_N_HITS = 10
_FEW = 40  # a collection of no more passages is returned whole, whatever its words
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
    def is_small(self) -> bool:
        """Whether a search returns every passage."""
        return len(self) <= _FEW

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

    def search(self, question: str) -> list[Hit]:
        """Return the best passages for ``question``, each from a file that is as it was read."""
        outdated = None
        for _ in range(2):  # a file that changes yet again is left out
            state = self._current(outdated)
            hits = state.index.search(question, _FEW if len(state.index) <= _FEW else _N_HITS)
            paths = {hit.passage.path for hit in hits}
            changed = {path for path in paths if stamp(path) != state.manifest.files[path]}
            if not changed:
                break
            outdated = state
        return [hit for hit in hits if hit.passage.path not in changed]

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
