"""A document that is given as text, from a database or another retriever."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from holoqa.errors import HoloQAError
from holoqa.formats.plain import parse
from holoqa.limits import MAX_METADATA_CHARACTERS
from holoqa.text.blocks import Part
from holoqa.text.checks import check_context


@dataclass(frozen=True, slots=True)
class Document:
    """A text, which is read as a ``.txt`` file is.

    :param id: Its answers' ``source``, as text. By default, its position among the others, from 0.
    :param title: Search and the reader see it, but no answer comes from it.
    :param metadata: Comes back on its answers, and ``where`` selects by it.
    """

    text: str
    _: KW_ONLY
    id: object = None
    title: str | None = None
    metadata: Mapping[str, Any] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        check_context(self.text)
        if not isinstance(self.title, str | None):
            raise HoloQAError(f"a title must be text, not {self.title!r}")
        if self.metadata is not None and not (
            isinstance(self.metadata, Mapping)
            and all(isinstance(key, str) for key in self.metadata)
        ):
            raise HoloQAError("metadata must be a dict whose keys are text")

    def part(self) -> Part:
        """Return its blocks."""
        record = None if self.id is None else str(self.id)
        metadata = dict(self.metadata or {})
        return Part(parse(self.text), self.title or "", record, self.text, True, metadata)


def identified(documents: Iterable[Document | str]) -> Iterator[Document]:
    """Check what a user gave, and yield each as a document with an id."""
    if isinstance(documents, str | Mapping) or not isinstance(documents, Iterable):
        raise HoloQAError(f"expected a list of documents, not {type(documents).__name__}")
    for position, given in enumerate(documents):
        document = Document(given) if isinstance(given, str) else given
        if not isinstance(document, Document):
            raise HoloQAError(f"expected a holoqa.Document or text, not {type(given).__name__}")
        yield replace(document, id=position) if document.id is None else document


def searchable(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that fit the limit, in order, since an index has them with each passage."""
    kept, room = {}, MAX_METADATA_CHARACTERS
    for name, value in metadata.items():
        if (length := len(name) + len(str(value))) <= room:
            kept[name] = list(value) if isinstance(value, set | frozenset) else value
            room -= length
    return kept
