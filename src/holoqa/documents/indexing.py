"""Bring an index up to date with its documents."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from holoqa.formats.files import read_passages
from holoqa.documents.index import Index, Writer
from holoqa.documents.manifest import Manifest
from holoqa.text.passages import Passage
from holoqa.documents.stamps import Stamp
from holoqa.errors import HoloQAError
from holoqa.progress import track

# Removed passages stay in tantivy's files and word counts. An index this small is written afresh
# instead, from the passages that it holds, so that it is the same whatever its history.
_SMALL = 5000


def update(index: Index, old: Manifest, files: Mapping[str, Stamp]) -> Manifest:
    """Change ``index`` from what ``old`` lists to ``files``, reading only those that differ."""
    kept = {path for path, stamp in files.items() if old.files.get(path) == stamp}
    new = Manifest(dict(files), {path: why for path, why in old.reasons.items() if path in kept})
    sizes = {path: _kilobytes(path) for path in files if path not in kept}
    total = sum(sizes.values())
    bar = track(range(total), "Indexing (kB)", total)

    with closing(index.writer()) as writer:
        copied: dict[str, list[Passage]] = defaultdict(list)
        if len(index) <= _SMALL:
            for passage in index.passages():
                copied[passage.path].append(passage)
            writer.clear()
        else:
            for path in old.files.keys() - kept:
                writer.remove(path)
        for path in files:
            if path in kept:
                for passage in copied.get(path, ()):
                    writer.add(passage)
                continue
            try:
                _add_file(writer, path, islice(bar, sizes[path]))
            except HoloQAError as error:
                new.reasons[path] = str(error)
                if isinstance(error.__cause__, OSError):  # the fault may not be the file's
                    new.files[path] = None
        writer.commit()
    _advance(bar)
    return new


def _add_file(writer: Writer, path: str, bar: Iterator[int]) -> None:
    passages = read_passages(path)
    try:
        while batch := list(islice(passages, _SMALL)):
            for passage in batch:
                writer.add(passage)
            _advance(bar, sum(len(passage.text) for passage in batch) // 1000)
    except HoloQAError:
        writer.remove(path)
        raise
    finally:
        _advance(bar)


def _advance(bar: Iterator[int], n_steps: int | None = None) -> None:
    deque(islice(bar, n_steps), maxlen=0)


def _kilobytes(path: str) -> int:
    with suppress(OSError):
        return Path(path).stat().st_size // 1000 + 1
    return 1
