"""The served documents, under names that do not tell where on the server they lie."""

import glob
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

from holoqa.documents.collection import Collection
from holoqa.documents.filters import Where
from holoqa.documents.index import Index
from holoqa.documents.snapshot import EXCLUDED, IGNORED, Skipped
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_GLOBS_CHARACTERS
from holoqa.reading.answer import Answer
from holoqa.text.passages import Passage

_log = logging.getLogger(__name__)

_BAD_WHERE = 'where: expected a value or a list of values for each key, and globs for "source"'
_DETAILS_WITH_PATH = re.compile(r"(?s) \(.*[/\\].*")  # a converter's own message may name any file
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_GLOB_PIECE = re.compile(r"(?s)(?:\*\*/)+|\*+|\[!?[^]]+\]|.")


class UnavailableError(Exception):
    """The documents cannot be read, through no fault of the client's."""


class Documents:
    """A collection as clients see it: each source is named from its served path down."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._names = _short_names(collection.roots)
        self._roots = {name: root for root, name in self._names.items()}

    def ask(
        self, question: str, top_k: int, min_score: float | None, where: Where | None
    ) -> list[Answer]:
        """Answer a ``question`` that has been checked."""
        where = self._by_path(where or {})
        with _reading(where):
            answers = self._collection.ask(question, top_k, min_score=min_score, where=where)
            for root in () if answers else self._collection.roots:
                root.stat()  # a served folder that has gone is a fault, and not "no answer"
        return [replace(one, source=one.source and self._name(one.source)) for one in answers]

    def listing(self) -> tuple[list[str], list[Skipped]]:
        """Return the files that are searched, and those that are not."""
        with _reading():
            self._collection.refresh()
        skipped = []
        for one in self._collection.skipped:
            if one.reason in (EXCLUDED, IGNORED):  # kept out on purpose, perhaps for its name
                continue
            name = self._name(one.path)
            reason = _DETAILS_WITH_PATH.sub("", one.reason.replace(one.path, name))
            skipped.append(Skipped(name, reason))
        return [*map(self._name, self._collection.sources)], skipped

    def passages(self, name: str) -> list[Passage]:
        """Return a document's passages from the index, or ``[]`` if none has that ``name``."""
        if "\ufffd" in name:  # it stands for any byte of a file's name that JSON cannot carry
            names = map(self._name, self._collection.sources)
            name = next((one for one in names if _SURROGATE.sub("\ufffd", one) == name), name)
        with _reading():
            source = _rebased(name, self._roots)
            return self._collection.passages(source) if source else []

    def _name(self, source: str) -> str:
        return _rebased(source, self._names) or ""

    def _by_path(self, where: Where) -> Where:
        """Turn globs for names into globs for paths, which no hidden folder's name can match."""
        if "source" not in where:
            return where
        given = where["source"] if isinstance(where["source"], list) else [where["source"]]
        if not all(isinstance(one, str) for one in given):
            raise HoloQAError(_BAD_WHERE)
        globs = [one.replace(os.sep, "/").removeprefix("./") for one in given]
        if sum(len(one) + 1 for one in globs) > MAX_GLOBS_CHARACTERS:
            raise HoloQAError(f"where: past the limit of {MAX_GLOBS_CHARACTERS:,} characters")
        globs += [glob.escape(one) for one in globs if "[" in one]  # a name's own brackets
        paths: set[str] = set()
        hidden = {root.removesuffix(name) for root, name in self._names.items()}
        if len(hidden) == 1:  # the usual case needs fewer globs, and each takes time to compile
            paths.update(f"{glob.escape(*hidden)}**/{one}" for one in globs)
        else:
            for root, name in self._names.items():
                slash = "/" * Path(root).is_dir()
                rests = _remainders(globs, name.replace(os.sep, "/") + slash)
                paths.update(glob.escape(root) + slash + rest for rest in rests)
        return {**where, "source": list(paths)}


@contextmanager
def _reading(where: Where | None = None) -> Iterator[None]:
    """Keep the collection's errors, which name paths, for the server's log."""
    try:
        yield
    except (HoloQAError, OSError) as error:
        try:
            Index.in_memory([]).sources(where)  # which fails only if the filter is at fault
        except HoloQAError:
            raise HoloQAError(_BAD_WHERE) from error
        _log.error("%s", error)
        raise UnavailableError("the documents cannot be read; see the server's log") from error


def _short_names(roots: Sequence[Path]) -> dict[str, str]:
    """Name each root by the fewest last parts that tell the roots apart."""
    depth = next(n for n in count(1) if len({root.parts[-n:] for root in roots}) == len(roots))
    return {str(root): str(Path(*root.parts[-depth:])) for root in roots}


def _rebased(source: str, bases: dict[str, str]) -> str | None:
    """Replace the longest of ``bases`` that ``source`` lies in."""
    # Cut as text, not as a path: a record's id follows the file's name, and may hold slashes.
    holding = [base for base in bases if source.startswith(base) and _is_cut(source, len(base))]
    base = max(holding, key=len, default=None)
    return base and bases[base] + source.removeprefix(base)


def _is_cut(source: str, end: int) -> bool:
    return os.sep in source[end - 1 : end + 1] or source[end : end + 1] in ("", "#")


def _remainders(globs: list[str], start: str) -> set[str]:
    """Return what may follow ``start`` in a name that one of ``globs`` matches, as globs."""
    rests = {f"**/{one}" for one in globs}  # a glob may begin after any slash
    for character in start:
        rests = {following for rest in rests for following in _after(character, rest)}
    return rests


def _after(character: str, pattern: str) -> Iterator[str]:
    if match := _GLOB_PIECE.match(pattern):
        piece, rest = match[0], pattern[match.end() :]
        if piece.startswith("*"):
            yield from _after(character, rest)
            yield from _after(character, f"*/{rest}") if piece.endswith("/") else [pattern]
        elif fnmatchcase(character, piece):
            yield rest
