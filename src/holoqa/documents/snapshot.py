"""Find the documents under some paths, and notice when they change."""

import os
import re
import stat
import sys
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from holoqa.errors import HoloQAError
from holoqa.formats.files import SUFFIXES

Stamp = int

N_WATCHED = 256
"""How many paths are checked for every question, at about two microseconds each."""
EXCLUDED, IGNORED = "matches an exclude pattern", "ignored by .gitignore"
_REST = 20  # the others are walked again after this many times as long as a walk takes
_TICK_SECONDS, _COARSE_TICK_SECONDS = 0.02, 2.0  # of file clocks; FAT's counts in twos
_HIDDEN = (".", "~$", "$RECYCLE.BIN", "$Recycle.Bin")  # the second begins Office's lock files
_CASE = re.IGNORECASE if sys.platform in ("win32", "darwin") else re.NOFLAG  # as git does there
_ANY_NAME = "\0" * 256  # no file has it, so only a pattern such as * matches it
_END = "/\0\0"  # ends each path and pattern, since pathspec also matches all that is below a match
# A star before another in the same name. Made atomic, as in fnmatch, it cannot backtrack.
_INNER_STAR = re.compile(r"\[\^/\]\*((?:\[\^/\]|[^/])*?)(?=\[\^/\]\*)")
_CLASSES = {"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}


def stamp(path: str | os.PathLike[str]) -> Stamp | None:
    """Return a number that any later change to ``path`` alters, or ``None`` if nothing is there."""
    try:
        return _stamp_of(os.stat(path))  # noqa: PTH116  (making a Path costs more than the call)
    except OSError:
        return None


def unchanged(stamps: Iterable[tuple[str, Stamp | None]]) -> bool:
    """Say whether each path still has its stamp."""
    return all(stamp(path) == known for path, known in stamps)


def _stamp_of(status: os.stat_result) -> Stamp:
    """Two changes within one tick of the file clock look alike, so this waits that tick out."""
    changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    tick = _TICK_SECONDS if changed % 1_000_000_000 else _COARSE_TICK_SECONDS
    age = time.time() - changed / 1e9
    if abs(age) < tick:
        time.sleep(tick - age)
    return hash((status.st_size, status.st_mtime_ns, changed, status.st_ino))


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    """A file or folder that is not searched, and why."""

    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class _Pattern(NamedTuple):
    """A line of a ``.gitignore``, which matches paths relative to the folder ``base``."""

    regex: re.Pattern[str]
    base: str
    is_negated: bool
    is_anchored: bool
    is_for_folders: bool


type _Patterns = tuple[_Pattern, ...]


class _Rules(NamedTuple):
    """The patterns that hold in one folder. In each list, the last one that matches decides."""

    gitignore: _Patterns = ()
    exclude: _Patterns = ()

    def reason(self, path: str, is_folder: bool) -> str | None:
        """Say why the real ``path``, in this folder, is left out, if it is."""
        if _is_ignored(self.exclude, path, is_folder):
            return EXCLUDED
        return IGNORED if _is_ignored(self.gitignore, path, is_folder) else None


def _parse(line: str, base: str) -> list[_Pattern]:
    """Return the pattern on ``line``, if it has one, or raise ``ValueError``."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line, base = normalize("NFC", line), normalize("NFC", base)
    trimmed = line.rstrip(" ")
    line = line[: len(trimmed) + trimmed.endswith("\\")]
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#"):
        return []
    flags = line.startswith("!"), "/" in glob, line.endswith("/")
    glob = re.sub(r"\*{3,}", "**", f"/{glob.removeprefix('/')}")
    glob = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], ""), glob)
    glob += "/*" * glob.endswith("/**")
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(glob + _END)
    if not isinstance(regex, str):
        return []
    try:
        return [_Pattern(re.compile(_INNER_STAR.sub(r"(?>[^/]*?\1)", regex), _CASE), base, *flags)]
    except re.PatternError as error:
        raise ValueError(line) from error


def _is_ignored(patterns: Sequence[_Pattern], path: str, is_folder: bool) -> bool:
    path = normalize("NFC", path).replace(os.sep, "/") + _END
    name = path[path.rfind("/", 0, -len(_END)) + 1 :]
    for regex, base, is_negated, is_anchored, is_for_folders in reversed(patterns):
        is_match = regex.match(path[len(base) :] if is_anchored else name)
        if is_match and (is_folder or not is_for_folders):
            return not is_negated
    return False


class Snapshot:
    """One walk over ``roots``, leaving out hidden names and the folder ``cache``.

    :param exclude: Patterns in the syntax of ``.gitignore``, relative to each root.
    :ivar files: The stamp of each document, in order of path.
    :ivar skipped: Everything else that was found.
    """

    def __init__(self, roots: Sequence[Path], exclude: Sequence[str], cache: Path | None) -> None:
        began = time.monotonic()
        self.files: dict[str, Stamp] = {}
        self.skipped: list[Skipped] = []
        self._exclude = exclude
        self._named = {str(root): stamp(root) for root in roots}
        self._gitignores: dict[str, Stamp | None] = {}
        self._folders: dict[str, Stamp] = {}
        # By real path, so that nothing is found twice. Links wait, so that a file keeps its name.
        self._real_roots = {os.path.realpath(root) for root in roots}
        self._seen = {os.path.realpath(cache)} if cache else set()
        self._rules: dict[str, _Rules] = {}
        self._queue = deque((str(root), os.path.realpath(root)) for root in roots)
        self._links: deque[tuple[str, str]] = deque()
        while waiting := self._queue or self._links:
            path, real_path = waiting.popleft()
            try:
                self._visit(path, real_path, is_link=waiting is self._links)
            except OSError as error:
                self.skipped.append(Skipped(path, error.strerror or str(error)))
        self._seen.clear()
        self._rules.clear()

        # A folder's stamp changes when a file is added to it, removed or replaced.
        stamps = chain(self._named.items(), self._folders.items(), self.files.items())
        self._watched = [*islice(stamps, N_WATCHED), *islice(self._gitignores.items(), N_WATCHED)]
        self.files = dict(sorted(self.files.items()))
        ended = time.monotonic()
        self._expiry = ended + _REST * (ended - began)

    def is_current(self) -> bool:
        """Say, from a quick look, whether another walk would find the same."""
        return time.monotonic() < self._expiry and unchanged(self._watched)

    def _visit(self, path: str, real_path: str, *, is_link: bool) -> None:
        status = os.stat(path)  # noqa: PTH116
        if real_path in self._seen:
            return
        if reason := self._refusal(path, real_path, status.st_mode, is_link):
            self.skipped.append(Skipped(path, reason))
            return
        self._seen.add(real_path)
        if stat.S_ISREG(status.st_mode):
            self.files[path] = _stamp_of(status)
            return
        self._folders[path] = _stamp_of(status)
        rules, prefix = self._rules_in(real_path), _prefix(real_path)
        for entry in _visible_entries(path):
            real_entry = prefix + entry.name
            if any(rules) and (reason := rules.reason(real_entry, _is_folder(entry))):
                if real_entry not in self._real_roots and entry.path not in self._named:
                    self.skipped.append(Skipped(entry.path, reason))
            elif entry.is_symlink() or entry.is_junction():
                self._links.append((entry.path, os.path.realpath(entry.path)))
            else:
                self._queue.append((entry.path, real_entry))

    def _refusal(self, path: str, real_path: str, mode: int, is_link: bool) -> str | None:
        if stat.S_ISDIR(mode):
            return "a link to a folder; name it to have it searched" if is_link else None
        if not stat.S_ISREG(mode):
            return "not a regular file"
        if path not in self._named and not path.lower().endswith(SUFFIXES):
            return "not a supported kind of file"
        return self._link_refusal(Path(real_path)) if is_link else None

    def _link_refusal(self, target: Path) -> str | None:
        lineage = [target, *target.parents]
        depth = next((n for n, path in enumerate(lineage) if str(path) in self._real_roots), None)
        if depth is None:
            return "a link that leads out of the folder; name it to have it searched"
        for path in lineage[:depth]:
            if self._rules_in(str(path.parent)).reason(str(path), path != target):
                return "a link to a file that is ignored or excluded"
        # A hidden folder may hold documents, as git-annex's does, but also keys and settings.
        is_hidden = any(path.name.startswith(".") for path in lineage[:depth])
        if is_hidden and (
            target.name.startswith(".") or not target.name.lower().endswith(SUFFIXES)
        ):
            return "a link to a hidden file"
        return None

    def _rules_in(self, folder: str) -> _Rules:
        """Return the rules for the entries of the real ``folder``."""
        if folder not in self._rules:
            path = Path(folder)
            parent, is_root = str(path.parent), folder in self._real_roots
            has_parent = parent in self._rules or any(map(self._is_top, path.parents))
            gitignore, exclude = self._rules_in(parent) if has_parent else _Rules()
            if os.path.lexists(path / ".git"):
                gitignore = ()
            own = self._read_gitignore(folder)
            if is_root:
                gitignore = self._without_catch_alls(gitignore, own, path)
                exclude += _exclusions(self._exclude, folder)
            self._rules[folder] = _Rules(gitignore + own, exclude)
        return self._rules[folder]

    def _is_top(self, folder: Path) -> bool:
        return str(folder) in self._real_roots or os.path.lexists(folder / ".git")

    def _without_catch_alls(self, inherited: _Patterns, own: _Patterns, root: Path) -> _Patterns:
        """Drop the patterns, such as ``data/*``, by which parents hide all of ``root``."""
        anything = str(root / _ANY_NAME)
        others = tuple(one for one in inherited if not _is_ignored([one], anything, False))
        if others == inherited:
            return inherited
        is_ignored = any(
            _is_ignored(self._rules[str(path.parent)].gitignore, str(path), True)
            for path in [root, *root.parents]
            if str(path.parent) in self._rules
        )
        entries = _visible_entries(str(root))
        is_emptied = all(_is_ignored(inherited + own, one.path, _is_folder(one)) for one in entries)
        return others if is_ignored or is_emptied else inherited

    def _read_gitignore(self, folder: str) -> _Patterns:
        file = Path(folder, ".gitignore")
        known = stamp(file)
        # A new one shows in its folder's stamp, but the folders above the roots are not watched.
        if known is not None or not self._is_under_root(file):
            self._gitignores[str(file)] = known
        patterns: list[_Pattern] = []
        if known is not None and file.is_file():
            for line in file.read_text("utf-8-sig", "surrogateescape").split("\n"):
                with suppress(ValueError):  # as git does
                    patterns += _parse(line, _prefix(folder))
        return tuple(patterns)

    def _is_under_root(self, path: Path) -> bool:
        return not self._real_roots.isdisjoint(map(str, path.parents))


def _exclusions(lines: Sequence[str], folder: str) -> _Patterns:
    patterns: list[_Pattern] = []
    for line in lines:
        try:
            patterns += _parse(line.replace(os.sep, "/"), _prefix(folder))
        except ValueError as error:
            raise HoloQAError(f"not a valid pattern to exclude: {line!r}") from error
    return tuple(patterns)


def _visible_entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(_HIDDEN)]
    return sorted(visible, key=lambda entry: entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def _prefix(folder: str) -> str:
    return folder.rstrip(os.sep) + os.sep
