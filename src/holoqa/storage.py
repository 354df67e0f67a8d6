"""Where holoqa keeps files, and how it writes them safely."""

import os
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from holoqa.errors import HoloQAError

TERMINATION_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]
_SCRATCH_PREFIX = ".partial-"
_scratch_folders: dict[Path, int] = {}  # with their process, since a fork inherits them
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
def handling_signals(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Give these signals to ``handler`` in the block: Ctrl-C always, others if nothing has them."""
    is_main = threading.current_thread() is threading.main_thread()  # which alone gets signals
    free = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) == signal.SIG_DFL]
    previous = {number: signal.signal(number, handler) for number in free if is_main}
    try:
        yield
    finally:
        for number, own in previous.items():
            signal.signal(number, own)


@contextmanager
def _renaming(path: Path) -> Iterator[Path]:
    with _scratch_folder(path.parent) as folder:
        temporary = folder / path.name
        temporary.touch()
        mode = stat.S_IMODE((path if path.exists() else temporary).stat().st_mode)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.chmod(mode)
        temporary.replace(path)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a private folder that is deleted however the block ends.

    A writer holds its folder's lock, so the next one can tell what a killed process left behind.
    """
    from filelock import FileLock

    parent.stat()  # the lock would create a missing parent
    for other in parent.glob(f"{_SCRATCH_PREFIX}{'[0-9a-f]' * 16}"):
        with suppress(OSError):  # such as a timeout, if its writer is alive
            FileLock(f"{other}.lock").acquire(blocking=False).lock.release()
            _delete_scratch(other)
    folder = parent / f"{_SCRATCH_PREFIX}{os.urandom(8).hex()}"
    with handling_signals(TERMINATION_SIGNALS, _clean_up_and_die):
        _scratch_folders[folder] = os.getpid()
        try:
            with FileLock(f"{folder}.lock"):
                folder.mkdir(mode=0o700)
                yield folder
        finally:
            _delete_scratch(folder)
            del _scratch_folders[folder]


def _delete_scratch(folder: Path) -> None:
    import shutil  # every command would wait for it

    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        Path(f"{folder}.lock").unlink()


def _clean_up_and_die(number: int, _: Any) -> None:
    for folder, owner in list(_scratch_folders.items()):
        if owner == os.getpid():
            _delete_scratch(folder)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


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
