"""Keep indexes in the user's cache, where several processes may share them."""

import hashlib
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from holoqa.documents.index import Index
from holoqa.documents.manifest import Manifest
from holoqa.documents.stamps import Stamp
from holoqa.errors import HoloQAError
from holoqa.storage import cache_folder

_UNUSED_SECONDS = 90 * 24 * 3600


def index_folder(roots: Sequence[Path]) -> Path:
    """Return where the index of ``roots`` belongs."""
    name = hashlib.sha256(ascii(list(map(str, roots))).encode()).hexdigest()[:24]
    return cache_folder().absolute() / "indexes" / name


def load_index(folder: Path, files: Mapping[str, Stamp]) -> tuple[Index, Manifest]:
    """Return the index in ``folder``, built or updated so that it holds exactly ``files``."""
    try:
        with _locked(folder):
            index, manifest = _existing(folder) or _empty(folder)
            if manifest.files != files or not manifest.seals:
                from holoqa.documents.indexing import update  # a current index needs no Rich

                manifest = update(index, manifest, files)
                manifest.write(folder)
                index = Index(folder)
                for path in folder.iterdir():
                    if str(path) not in manifest.seals:
                        path.chmod(0o600)
            folder.touch()
            return index, manifest
    except (OSError, ValueError) as error:  # tantivy reports a full disk as a ValueError
        raise HoloQAError(f"cannot write the index in {folder}: {error}") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock"), mode=0o600):  # the system frees it on any exit
        yield


def _existing(folder: Path) -> tuple[Index, Manifest] | None:
    manifest = Manifest.read(folder)
    if manifest and manifest.is_intact():
        with suppress(ValueError):
            return Index(folder), manifest
    return None


def _empty(folder: Path) -> tuple[Index, Manifest]:
    for other in folder.parent.glob("[0-9a-f]" * len(folder.name)):
        with suppress(OSError):
            if other == folder or time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(other)
    folder.mkdir(mode=0o700)
    return Index(folder), Manifest()
