"""From a file to its passages."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from holoqa.documents.passages import Passage, passage_spans
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_FILE_BYTES

# Modules of holoqa.documents.formats, each loaded when a file first needs it.
_FORMATS = {
    "plain": (".txt", ".md", ".markdown"),
    "html": (".html", ".htm"),
    "pdf": (".pdf",),
    "word": (".docx",),
    "corpus": (".jsonl", ".jsonl.gz", ".ndjson"),
}
SUFFIXES = tuple(suffix for suffixes in _FORMATS.values() for suffix in suffixes)
_TITLE_CHARACTERS = 200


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
        for part in import_module(f"holoqa.documents.formats.{name}").read(file):
            title = file.stem if part.title is None else part.title[:_TITLE_CHARACTERS]
            for start, end in passage_spans(part.text):
                is_empty = False
                yield Passage(path, part.text[start:end], start, part.page, part.record, title)
    except OSError as error:
        raise HoloQAError(error.strerror or str(error)) from error
    if is_empty:
        raise HoloQAError("no text in it")
