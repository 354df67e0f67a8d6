"""Find the documents under some paths, and notice when they change."""

import os
import stat
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from holoqa.formats.files import SUFFIXES
from holoqa.documents.stamps import Stamp, stamp, stamp_of, unchanged

_N_WATCHED = 256  # paths checked for every question, at about two microseconds each
_REST = 20  # the others are walked again after this many times as long as a walk takes


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    """A file that is not searched, and why."""

    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Survey:
    """One walk over ``roots``, leaving out hidden names and the folder ``excluded``.

    :ivar files: The stamp of each document.
    :ivar skipped: Everything else that was found.
    """

    def __init__(self, roots: Sequence[Path], excluded: Path) -> None:
        began = time.monotonic()
        self.files: dict[str, Stamp] = {}
        self.skipped: list[Skipped] = []
        # By real path, so that nothing is found twice. Links wait, so that a file keeps its name.
        self._seen = {os.path.realpath(excluded)}
        self._queue = deque((str(root), os.path.realpath(root)) for root in roots)
        self._links: deque[tuple[str, str]] = deque()
        self._named = {str(root): stamp(root) for root in roots}
        self._folders: dict[str, Stamp] = {}
        while waiting := self._queue or self._links:
            path, real_path = waiting.popleft()
            try:
                self._visit(path, real_path, is_link=waiting is self._links)
            except OSError as error:
                self.skipped.append(Skipped(path, error.strerror or str(error)))
        self._seen.clear()

        # A folder's stamp changes when a file is added to it, removed or replaced.
        stamps = chain(self._named.items(), self._folders.items(), self.files.items())
        self._watched = dict(islice(stamps, _N_WATCHED))
        ended = time.monotonic()
        self._expiry = ended + _REST * (ended - began)

    def is_current(self) -> bool:
        """Say, from a quick look, whether another walk would find the same."""
        return time.monotonic() < self._expiry and unchanged(self._watched.items())

    def _visit(self, path: str, real_path: str, *, is_link: bool) -> None:
        status = os.stat(path)  # noqa: PTH116  (making a Path costs more than the call)
        if real_path in self._seen:
            return
        if reason := self._refusal(path, status.st_mode, is_link):
            self.skipped.append(Skipped(path, reason))
            return
        self._seen.add(real_path)
        if stat.S_ISREG(status.st_mode):
            self.files[path] = stamp_of(status)
            return
        self._folders[path] = stamp_of(status)
        prefix = real_path.rstrip(os.sep) + os.sep
        with os.scandir(path) as entries:
            visible = [entry for entry in entries if not entry.name.startswith(".")]
        for entry in sorted(visible, key=lambda entry: entry.name):
            if entry.is_symlink():
                self._links.append((entry.path, os.path.realpath(entry.path)))
            else:
                self._queue.append((entry.path, prefix + entry.name))

    def _refusal(self, path: str, mode: int, is_link: bool) -> str | None:
        if stat.S_ISDIR(mode):
            return "a link to a folder; name it to have it searched" if is_link else None
        if not stat.S_ISREG(mode):
            return "not a regular file"
        if path not in self._named and not path.lower().endswith(SUFFIXES):
            return "not a .txt, .md, .html, .pdf, .docx or .jsonl file"
        return None
