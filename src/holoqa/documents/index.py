"""Search the passages of an index."""

import json
from dataclasses import dataclass
from pathlib import Path

import tantivy
from tantivy import Query

from holoqa.documents.bm25 import ANALYSER, ANALYSER_NAME, any_of, search_terms, valid
from holoqa.text.blocks import Anchor, Kind
from holoqa.text.passages import Passage, Segment

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("words", tokenizer_name=ANALYSER_NAME, index_option="freq")
    .add_text_field("file", tokenizer_name="raw", index_option="basic")
    .add_bytes_field("passage", stored=True)
    .build()
)
_WRITER_BYTES = 200_000_000
_MAX_POSTINGS = 200_000  # past this many matches, a question's commonest terms are left out


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage, and how well its words match a question's.

    :param lag: Its BM25 score less the best passage's. Unlike their ratio, this stays near 0
        where no passage matches well, and leaves the choice to the reader.
    :param coverage: The share of the question's terms that it holds.
    """

    passage: Passage
    lag: float
    coverage: float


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
        terms = search_terms(question)
        query = any_of(self._selective(terms), _SCHEMA, "words")
        if len(self) <= limit:
            query = query.or_should_match(Query.const_score_query(Query.all_query(), 0))
        found = self._find(query, limit)
        best = max((score for score, _ in found), default=0)
        return [Hit(passage, score - best, _coverage(terms, passage)) for score, passage in found]

    def passages(self) -> list[Passage]:
        """Return every passage, in the order in which they were added."""
        return [passage for _, passage in self._find(Query.all_query(), len(self) + 1)]

    def writer(self) -> Writer:
        """Begin a change."""
        return Writer(self._index.writer(_WRITER_BYTES, num_threads=1))  # one keeps the order

    def _find(self, query: Query, limit: int) -> list[tuple[float, Passage]]:
        return [
            (score, _loaded(self._searcher.doc(address)["passage"][0]))
            for score, address in self._searcher.search(query, limit, count=False).hits
        ]

    def _selective(self, terms: list[str]) -> list[str]:
        """In a large index the commonest terms take most of the time, and decide the least."""
        counts = {term: self._searcher.doc_freq("words", term) for term in terms}
        kept: list[str] = []
        n_postings = 0
        for term in sorted(terms, key=counts.__getitem__):
            if n_postings and n_postings + counts[term] > _MAX_POSTINGS:
                break
            kept.append(term)
            n_postings += counts[term]
        return kept


class Writer:
    """A change to an index, none of which takes effect until :meth:`commit`."""

    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def add(self, passage: Passage) -> None:
        """Add one passage."""
        # JSON and ascii() carry the lone surrogates of odd texts and file names.
        values = [getattr(passage, name) for name in Passage.__slots__]
        document = tantivy.Document()
        document.add_text("words", _words(passage))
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


def _words(passage: Passage) -> str:
    labels = (segment.label for segment in passage.segments if segment.kind is Kind.ROW)
    return valid(" ".join([passage.title, *passage.section, passage.caption, *labels, passage.text]))


def _loaded(stored: bytes) -> Passage:
    path, text, segments, anchors, record, title, section, caption = json.loads(stored)
    segments = tuple(Segment(Kind(kind), *rest) for kind, *rest in segments)
    anchors = tuple(Anchor(*anchor) for anchor in anchors)
    return Passage(path, text, segments, anchors, record, title, (*section,), caption)


def _coverage(terms: list[str], passage: Passage) -> float:
    return len(set(terms).intersection(ANALYSER.analyze(_words(passage)))) / max(len(terms), 1)
