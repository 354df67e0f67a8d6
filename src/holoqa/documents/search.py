"""Find the passages whose words best match a question's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

import tantivy
from tantivy import Occur, Query

from holoqa.documents.bm25 import ANALYSER, ANALYSER_NAME, any_of, normalise, search_terms
from holoqa.text.blocks import Kind
from holoqa.text.passages import Passage

FIELD = "words"
"""The field of an index that holds each passage's :func:`indexed_text`."""
SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field(FIELD, tokenizer_name=ANALYSER_NAME, index_option="freq")
    # For filters. Files lie apart from their many records, which a glob seldom needs.
    .add_text_field("file", tokenizer_name="raw", index_option="basic")
    .add_text_field("record", tokenizer_name="raw", index_option="basic")
    .add_text_field("metadata", tokenizer_name="raw", index_option="basic")
    .add_bytes_field("passage", stored=True)
    .build()
)
_MAX_POSTINGS = 200_000  # past this many matches, a question's commonest terms are left out
_MAX_COPIES = 10  # of each passage, on average, that a search looks past
_PRIOR_PASSAGES = 100  # in a small collection, a word's count says little about how rare it is


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage, and how well its words match a question's.

    :param margin: Its BM25 score less the best passage's. Unlike their ratio, this stays near 0
        where no passage matches well, and leaves the choice to the reader.
    :param coverage: The share of the question's terms that it holds, weighted by their inverse
        document frequency.
    """

    passage: Passage
    margin: float
    coverage: float


def indexed_text(passage: Passage) -> str:
    """Return the text that ``passage`` is found by."""
    labels = (segment.label for segment in passage.segments if segment.kind is Kind.ROW)
    name = _document_name(passage.path) if passage.record is None else ""
    about = dict.fromkeys([name, passage.title, *passage.section, passage.caption, *labels])
    return normalise(" ".join([*about, passage.text]))


@lru_cache(maxsize=256)
def _document_name(path: str) -> str:
    """Return a file's name without its suffix, or its folder's if it stands for the folder."""
    file = PurePath(path)
    return file.parent.name if file.stem.lower() in ("index", "_index", "readme") else file.stem


def search(
    searcher: tantivy.Searcher,
    load: Callable[[tantivy.DocAddress], Passage],
    question: str,
    limit: int,
    among: Query | None = None,
    few: int = 0,
) -> list[Hit]:
    """Return the best different passages for ``question``.

    :param among: Matches the passages that may be returned, if not all.
    :param few: If there are no more of those, all are returned, whatever their words.
    """
    counts = {term: searcher.doc_freq(FIELD, term) for term in search_terms(question)}
    total = searcher.num_docs + _PRIOR_PASSAGES
    idf = {term: math.log(total / (count + 1)) for term, count in counts.items()}
    words = any_of(counts if among else _selective(counts), SCHEMA, FIELD)
    is_few = few and (count_matches(searcher, among) if among else searcher.num_docs) <= few
    query = words
    if among or is_few:
        allowed = Query.const_score_query(among or Query.all_query(), 0)
        occur = Occur.Should if is_few else Occur.Must
        query = Query.boolean_query([(Occur.Must, allowed), (occur, words)])
    limit = few if is_few else min(limit, searcher.num_docs + 1)
    found = searcher.search(query, limit * _MAX_COPIES, count=False).hits
    hits: dict[tuple[str, ...], Hit] = {}
    for score, address in found:
        passage = load(address)
        if (content := (passage.text, passage.caption, *passage.section)) not in hits:
            hits[content] = Hit(passage, score - found[0][0], _coverage(idf, passage))
        if len(hits) == limit:
            break
    return list(hits.values())


def count_matches(searcher: tantivy.Searcher, query: Query) -> int:
    """Return how many passages match ``query``."""
    return searcher.search(query, 1).count  # type: ignore[attr-defined]


def _selective(counts: dict[str, int]) -> list[str]:
    """In a large index the commonest terms take most of the time, and decide the least."""
    kept: list[str] = []
    n_postings = 0
    for term in sorted(counts, key=counts.__getitem__):
        if n_postings and n_postings + counts[term] > _MAX_POSTINGS:
            break
        kept.append(term)
        n_postings += counts[term]
    return kept


def _coverage(idf: dict[str, float], passage: Passage) -> float:
    held = set(ANALYSER.analyze(indexed_text(passage)))
    return sum(weight for term, weight in idf.items() if term in held) / (sum(idf.values()) or 1)
