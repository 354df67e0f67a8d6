"""A JSON Lines corpus: one object a line, with an ``id`` and a ``text``."""

from collections.abc import Iterator
from pathlib import Path

from holoqa.datasets.files import read_texts
from holoqa.datasets.json_files import parse_values
from holoqa.errors import HoloQAError
from holoqa.formats.document import searchable
from holoqa.formats.plain import parse
from holoqa.limits import MAX_CONTEXT_CHARACTERS
from holoqa.text.blocks import Part


def read(path: Path) -> Iterator[Part]:
    """Yield each record, holding about a megabyte of the file at a time."""
    for line, value in parse_values(read_texts(path)):
        for record in value if isinstance(value, list) else [value]:
            yield _part(record, line)


def _part(record: object, line: int) -> Part:
    given = record if isinstance(record, dict) else {}
    fields = {_plain(name): value for name, value in given.items()}
    text = fields.get("text", fields.get("contents", ...))
    if not isinstance(text, str | None):
        raise HoloQAError(f'line {line}: expected an object whose "text" is a string')
    if text and len(text) > MAX_CONTEXT_CHARACTERS:
        raise HoloQAError(f"line {line}: past the limit of {MAX_CONTEXT_CHARACTERS:,} characters")
    name = fields.get("id")
    title, text = str(fields.get("title") or ""), text or ""
    own = ("id", "title", "text" if "text" in fields else "contents")
    others = {name: value for name, value in given.items() if _plain(name) not in own}
    if isinstance(others.get("metadata"), dict):  # as BEIR and LangChain write it
        others = others.pop("metadata") | others
    record = str(line if name is None else name)
    return Part(parse(text), title, record, text, verbatim=True, metadata=searchable(others))


def _plain(name: str) -> str:
    return name.strip("_ ").lower()
