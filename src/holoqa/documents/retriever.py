"""Find passages in files that may change at any time."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from holoqa.documents.cache import index_folder, load_index
from holoqa.documents.index import Hit, Index
from holoqa.documents.manifest import Manifest
from holoqa.documents.stamps import stamp
from holoqa.documents.survey import Skipped, Survey

_N_HITS = 10
_FEW = 40  # a collection of no more passages is returned whole, whatever its words


@dataclass(frozen=True)
class _State:
    """Replaced whole, so that a search in another thread keeps the one that it began with."""

    survey: Survey
    index: Index
    manifest: Manifest


class Retriever:
    """Searches the documents under ``roots``, keeping their index up to date."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = sorted(set(roots))
        self._folder = index_folder(self.roots)
        self._lock = threading.Lock()
        survey = Survey(self.roots, self._folder.parent)
        self._state = _State(survey, *load_index(self._folder, survey.files))

    def __len__(self) -> int:
        return len(self._state.index)

    @property
    def is_small(self) -> bool:
        """Whether a search returns every passage."""
        return len(self) <= _FEW

    @property
    def skipped(self) -> list[Skipped]:
        """What is not searched, by path."""
        state = self._state
        unread = (Skipped(path, reason) for path, reason in state.manifest.reasons.items())
        return sorted([*state.survey.skipped, *unread])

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
            if state is outdated or not (state.survey.is_current() and state.manifest.is_intact()):
                self._walk()
            return self._state

    def _walk(self) -> None:
        state, survey = self._state, Survey(self.roots, self._folder.parent)
        if survey.files == state.survey.files and state.manifest.is_intact():
            self._state = replace(state, survey=survey)
        else:
            self._state = _State(survey, *load_index(self._folder, survey.files))
