"""From a file to its passages, by the reader that its suffix calls for."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_FILE_BYTES
from holoqa.text.passages import Passage, split_passages

# Modules of this package, each with a function ``read(path) -> Iterator[Part]``.
_FORMATS = {
    "plain": (".txt",),
    "markdown": (".md", ".markdown"),
    "rst": (".rst",),
    "html": (".html", ".htm", ".xhtml"),
    "mail": (".eml", ".mbox", ".mht", ".mhtml"),
    "pdf": (".pdf",),
    "office": (
        *(".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".pptm", ".ppsx"),
        *(".odt", ".ods", ".odp", ".rtf", ".epub"),
    ),
    "delimited": (".csv", ".tsv"),
    "corpus": (".jsonl", ".jsonl.gz", ".ndjson"),
}
SUFFIXES = tuple(suffix for suffixes in _FORMATS.values() for suffix in suffixes)


def read_passages(path: str) -> Iterator[Passage]:
    """Yield a file's passages. One with an unknown suffix is taken for plain text.

    Errors give the reason without the path, and may come after some passages.
    """
    file, lowered = Path(path), path.lower()
    name = next((name for name, ends in _FORMATS.items() if lowered.endswith(ends)), "plain")
    is_empty = True
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise HoloQAError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
        for part in import_module(f"holoqa.formats.{name}").read(file):
            for passage in split_passages(part, path):
                is_empty = False
                yield passage
    except OSError as error:
        raise HoloQAError(error.strerror or str(error)) from error
    if is_empty:
        raise HoloQAError("no text in it")
