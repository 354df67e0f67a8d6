"""Make sure that training into a folder destroys nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from holoqa.errors import HoloQAError
from holoqa.reading import config
from holoqa.storage import make_folder
from holoqa.training import checkpoint


@contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Keep other runs out of ``folder``, which must be empty or hold the run to be resumed."""
    make_folder(folder)
    _check_contents(folder, resume)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise HoloQAError(f"another run is training into {folder}") from error
    with held:
        yield


def _check_contents(folder: Path, resume: bool) -> None:
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if not names or (resume and checkpoint.FILE_NAME in names):
        return
    if config.FILE_NAME in names:
        raise HoloQAError(f"{folder} already holds a model; choose another folder or delete it")
    if checkpoint.FILE_NAME in names:
        raise HoloQAError(f"{folder} holds an unfinished run; add --resume, or delete it")
    raise HoloQAError(f"{folder} is not empty; choose another folder")
