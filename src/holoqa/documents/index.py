"""Store passages in a tantivy index."""

import json
from pathlib import Path

import tantivy
from tantivy import Query

from holoqa.documents.bm25 import ANALYSER, ANALYSER_NAME
from holoqa.documents.search import FIELD, Hit, indexed_text, search
from holoqa.text.blocks import Anchor, Kind
from holoqa.text.passages import Passage, Segment

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field(FIELD, tokenizer_name=ANALYSER_NAME, index_option="freq")
    .add_text_field("file", tokenizer_name="raw", index_option="basic")
    .add_bytes_field("passage", stored=True)
    .build()
)
_WRITER_BYTES = 200_000_000


class Index:
    """The index in ``folder`` as it is now, or a new one. Later changes to it are not seen."""

    def __init__(self, folder: Path) -> None:
        self._index = tantivy.Index(_SCHEMA, str(folder))
        self._index.config_reader("manual")
        self._index.register_tokenizer(ANALYSER_NAME, ANALYSER)
        self._searcher = self._index.searcher()

    def __len__(self) -> int:
        return self._searcher.num_docs

    def search(self, question: str, limit: int) -> list[Hit]:
        """Return the best passages for ``question``: all of them, if there are few enough."""
        return search(self._searcher, _SCHEMA, self._load, question, limit)

    def passages(self) -> list[Passage]:
        """Return every passage, in the order in which they were added."""
        found = self._searcher.search(Query.all_query(), len(self) + 1, count=False)
        return [self._load(address) for _, address in found.hits]

    def writer(self) -> Writer:
        """Begin a change."""
        return Writer(self._index.writer(_WRITER_BYTES, num_threads=1))  # one keeps the order

    def _load(self, address: tantivy.DocAddress) -> Passage:
        return _loaded(self._searcher.doc(address)["passage"][0])


class Writer:
    """A change to an index, none of which takes effect until :meth:`commit`."""

    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def add(self, passage: Passage) -> None:
        """Add one passage."""
        # JSON and ascii() carry the lone surrogates of odd texts and file names.
        values = [getattr(passage, name) for name in Passage.__slots__]
        document = tantivy.Document()
        document.add_text(FIELD, indexed_text(passage))
        document.add_text("file", ascii(passage.path))
        document.add_bytes("passage", json.dumps(values).encode())
        self._writer.add_document(document)

    def remove(self, path: str) -> None:
        """Remove the passages of one file."""
        self._writer.delete_documents_by_term("file", ascii(path))

    def clear(self) -> None:
        """Remove every passage."""
        self._writer.delete_documents_by_query(Query.all_query())

    def commit(self) -> None:
        """Make the change, at once."""
        self._writer.commit()

    def close(self) -> None:
        """Wait for tantivy's threads, and release its lock."""
        self._writer.wait_merging_threads()


def _loaded(stored: bytes) -> Passage:
    path, text, segments, anchors, record, title, section, caption = json.loads(stored)
    segments = tuple(Segment(Kind(kind), *rest) for kind, *rest in segments)
    anchors = tuple(Anchor(*anchor) for anchor in anchors)
    return Passage(path, text, segments, anchors, record, title, (*section,), caption)
