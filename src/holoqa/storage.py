"""Where holoqa keeps files, and how it writes them safely."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from holoqa.errors import HoloQAError

# Names in these folders stand for open descriptors, even when those lead to regular files.
_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def cache_folder() -> Path:
    """Return the user's cache for holoqa, or ``$HOLOQA_CACHE``, creating it if need be."""
    import platformdirs

    folder = Path(os.environ.get("HOLOQA_CACHE") or platformdirs.user_cache_dir("holoqa"))
    folder = folder.expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HoloQAError(
            f"cannot create the cache {folder}: {error.strerror}; set HOLOQA_CACHE to a folder"
        ) from error
    return folder


def make_folder(folder: Path) -> None:
    """Create ``folder`` if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HoloQAError(f"cannot use {folder} as a folder: {error.strerror}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty temporary file that becomes ``path`` only if the block succeeds.

    A file keeps its permissions, a symbolic link is followed, and
    a pipe or device is written to rather than replaced.
    """
    try:
        if path.is_dir():
            raise HoloQAError(f"cannot write {path}: it is a folder")
        is_stream = path.parent in _DESCRIPTOR_FOLDERS or (path.exists() and not path.is_file())
        with _copying(path) if is_stream else _renaming(Path(os.path.realpath(path))) as temporary:
            yield temporary
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise HoloQAError(f"cannot write {path}: {cause}") from error


@contextmanager
def _renaming(path: Path) -> Iterator[Path]:
    # The suffix stays, since some writers choose their format by it.
    temporary = path.with_name(f".partial-{os.urandom(8).hex()}{path.suffix}")
    temporary.touch(exist_ok=False)
    try:
        mode = stat.S_IMODE((path if path.exists() else temporary).stat().st_mode)
        temporary.chmod(0o600)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.chmod(mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _copying(stream: Path) -> Iterator[Path]:
    import shutil  # seldom needed, and every command would wait for them
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        temporary = Path(folder, stream.name)
        temporary.touch()
        yield temporary
        with temporary.open("rb") as source, stream.open("ab") as sink:
            shutil.copyfileobj(source, sink)
