"""Fetch public data from its official address into the user's cache."""

from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import DownloadColumn, Progress

from holoqa.errors import HoloQAError
from holoqa.storage import cache_folder


@dataclass(frozen=True, slots=True)
class Source:
    """Files under one address.

    :param checksums: Each file's SHA-256, by name.
    """

    url: str
    checksums: dict[str, str]


SOURCES = {
    "squad": Source(
        "https://rajpurkar.github.io/SQuAD-explorer/dataset/",
        {
            "train-v1.1.json": "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
            "dev-v1.1.json": "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
        },
    ),
    "glove": Source(
        "https://nlp.stanford.edu/data/",
        {"glove.840B.300d.zip": "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f"},
    ),
}


def download(name: str) -> Path:
    """Fetch one of :data:`SOURCES` unless it is cached, and return its file or folder of files.

    A file appears only once it is whole and matches its checksum.
    """
    if name not in SOURCES:
        raise HoloQAError(f"there is no download named {name!r}; choose {' or '.join(SOURCES)}")
    source = SOURCES[name]
    folder = cache_folder() / name
    for file_name, checksum in source.checksums.items():
        _fetch(source.url + file_name, checksum, folder / file_name)
    first, *others = source.checksums
    return folder if others else folder / first


def _fetch(url: str, checksum: str, path: Path) -> None:
    import pooch

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), DownloadColumn()
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as progress:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(progress, path.name))
            pooch.retrieve(url, f"sha256:{checksum}", path.name, path.parent, downloader=downloader)
    except OSError as error:  # which every failure of requests is
        raise HoloQAError(f"cannot download {url}: {error}") from error
    except ValueError as error:
        raise HoloQAError(f"{url} arrived corrupt: its checksum is wrong; try again") from error


class _Bar:
    """A Rich progress bar behind the interface that pooch expects."""

    def __init__(self, progress: Progress, label: str) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task(label, total=None)

    def update(self, n_bytes: int) -> None:
        self._progress.update(self._task, advance=n_bytes, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop_task(self._task)
