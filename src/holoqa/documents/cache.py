"""Keep indexes up to date in the user's cache, where several processes may share them."""

import hashlib
import json
import shutil
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from pathlib import Path
from typing import Self

from filelock import FileLock

from holoqa.documents.conversion import ConversionError, convert
from holoqa.documents.index import Index, IndexWriter
from holoqa.documents.snapshot import Stamp, stamp, unchanged
from holoqa.errors import HoloQAError
from holoqa.storage import cache_folder

VERSION = 4
"""Goes up with any change to extraction, passages, search terms or the layout of an index."""

_MANIFEST = "manifest"
_NAME_LENGTH = 24
_UNUSED_SECONDS = 90 * 24 * 3600


class CacheError(HoloQAError):
    """The cache cannot be written."""


@dataclass(frozen=True)
class Manifest:
    """What an index holds. It is written last, so an index left half updated does not match it.

    :param files: Each document's stamp when it was read; ``None`` to have it read again.
    :param counts: How many passages each one gave, in the order of the index.
    :param reasons: Why the others gave none.
    :param index_files: The stamps of the index's own files.
    """

    files: dict[str, Stamp | None] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    index_files: dict[str, Stamp | None] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the manifest. Raise ``ValueError`` if it is damaged or another version's."""
        header, _, body = (folder / _MANIFEST).read_bytes().partition(b"\n")
        if header != _header(folder, body):
            raise ValueError(header)
        return cls(**json.loads(body))

    def write(self, folder: Path) -> None:
        """Write the manifest. One that is cut short fails its checksum."""
        body = json.dumps(vars(self)).encode()
        (folder / _MANIFEST).write_bytes(_header(folder, body) + b"\n" + body)

    def is_intact(self, n_files: int | None = None) -> bool:
        """Say whether the index's files, or the first few, are as this manifest left them."""
        return unchanged(islice(self.index_files.items(), n_files))


def _header(folder: Path, body: bytes) -> bytes:
    # With the folder in the checksum, the original's stamps do not vouch for a copy.
    return b"holoqa index %d %08x" % (VERSION, zlib.crc32(body, zlib.crc32(bytes(folder))))


def index_folder(roots: Sequence[Path], exclude: Sequence[str]) -> Path:
    """Return where the index of ``roots``, less ``exclude``, belongs."""
    # The name begins with the roots alone, so that all of their indexes can be found.
    return _indexes() / (_digest(sorted(roots)) + (f"-{_digest(exclude)}" if exclude else ""))


def clear_indexes(roots: Sequence[Path] | None = None) -> int:
    """Delete the indexes of ``roots``, whatever they exclude, or else all. Return their number."""
    folders = _index_folders(roots)
    for folder in folders:
        with _locked(folder), suppress(FileNotFoundError):
            shutil.rmtree(folder)
    return len(folders)


def _indexes() -> Path:
    try:
        return cache_folder().absolute() / "indexes"
    except HoloQAError as error:
        raise CacheError(str(error)) from error


def _digest(names: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(map(str, names))).encode()).hexdigest()[:_NAME_LENGTH]


def _index_folders(roots: Sequence[Path] | None = None) -> list[Path]:
    any_digest = "[0-9a-f]" * _NAME_LENGTH
    start = _digest(sorted(set(roots))) if roots else any_digest
    return [*_indexes().glob(f"{start}/"), *_indexes().glob(f"{start}-{any_digest}/")]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock"), mode=0o600):  # the system frees it on any exit
            yield
    except (OSError, ValueError) as error:  # tantivy reports a full disk as a ValueError
        cause = getattr(error, "strerror", None) or error
        raise CacheError(f"cannot write in {folder.parent}: {cause}") from error


def load_index(folder: Path, files: Mapping[str, Stamp]) -> tuple[Index, Manifest]:
    """Return the index in ``folder``, built or updated so that it holds exactly ``files``."""
    with _locked(folder):
        index, manifest = _existing(folder) or _empty(folder)
        try:
            if manifest.files != files or not manifest.index_files:
                index, manifest = update_index(index, manifest, files, folder)
                manifest = replace(manifest, index_files=_protect(index, folder))
                manifest.write(folder)
        except OSError, ValueError:
            shutil.rmtree(folder, ignore_errors=True)  # it may hold the text of deleted files
            raise
        finally:
            _remove_leftovers(manifest, folder)
        folder.touch()
        return index, manifest


def _existing(folder: Path) -> tuple[Index, Manifest] | None:
    with suppress(OSError, ValueError):
        manifest = Manifest.read(folder)
        if manifest.is_intact():
            return Index.open(folder), manifest
    return None


def _empty(folder: Path) -> tuple[Index, Manifest]:
    for other in _index_folders():
        with suppress(OSError):
            if other == folder or time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(other)
    folder.mkdir(mode=0o700)
    return Index.in_memory([]), Manifest()


def _protect(index: Index, folder: Path) -> dict[str, Stamp | None]:
    """Make the files in ``folder`` private, and return the stamps of those that ``index`` needs."""
    (folder / _MANIFEST).touch()
    paths, names = sorted(folder.iterdir()), index.file_names
    for path in paths:
        if path.is_file() and path.stat().st_mode & 0o077:
            path.chmod(0o600)
    return {str(path): stamp(path) for path in paths if path.stem in names}


def _remove_leftovers(manifest: Manifest, folder: Path) -> None:
    """Delete the segments that were replaced, and whatever an interrupted update left."""
    for path in folder.glob("[!.]*"):  # the hidden file is tantivy's lock
        if str(path) not in manifest.index_files and path.name != _MANIFEST:
            with suppress(PermissionError):  # Windows keeps a file that is mapped, until next time
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def update_index(
    index: Index, old: Manifest, files: Mapping[str, Stamp], folder: Path | None
) -> tuple[Index, Manifest]:
    """Return an index of ``files``, reading only those that ``old`` does not list as they are.

    :param folder: Where ``index`` is stored, or ``None`` to work in memory.
    """
    from holoqa.progress import track  # a current index needs no Rich

    new = Manifest(dict(files))
    starts = dict(zip(old.counts, accumulate(old.counts.values(), initial=0), strict=False))
    sizes = {path: _size(path) for path in files if old.files.get(path) != files[path]}
    total = sum(map(_kilobytes, sizes.values()))
    with (
        closing(convert(sizes)) as conversions,
        closing(IndexWriter(index, folder)) as writer,
    ):
        bar = track(range(total), "Indexing (kB)", total)
        for path in files:
            if path in sizes:
                steps = islice(bar, _kilobytes(sizes[path]))
                try:
                    new.counts[path] = writer.add(path, _tracked(next(conversions), steps))
                except ConversionError as error:
                    new.reasons[path] = str(error)
                    new.files[path] = None if error.is_transient else files[path]
                _advance(steps)
            elif path in starts:
                positions = range(starts[path], starts[path] + old.counts[path])
                new.counts[path] = writer.add(path, positions)
            else:
                new.reasons[path] = old.reasons[path]
        index = writer.commit()
    _advance(bar)
    return index, new


def _tracked(batches: Iterable[list[bytes]], steps: Iterator[int]) -> Iterator[bytes]:
    for batch in batches:
        yield from batch
        _advance(steps, _kilobytes(sum(map(len, batch))))


def _advance(steps: Iterator[int], n_steps: int | None = None) -> None:
    deque(islice(steps, n_steps), maxlen=0)


def _size(path: str) -> int:
    with suppress(OSError):
        return Path(path).stat().st_size
    return 0


def _kilobytes(n_bytes: int) -> int:
    return n_bytes // 1000 + 1
