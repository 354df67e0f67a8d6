"""Find the passages whose words best match a question's."""

from collections.abc import Callable
from dataclasses import dataclass

import tantivy
from tantivy import Query

from holoqa.documents.bm25 import ANALYSER, any_of, search_terms, valid
from holoqa.text.blocks import Kind
from holoqa.text.passages import Passage

FIELD = "words"
"""The field of an index that holds each passage's :func:`indexed_text`."""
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


def indexed_text(passage: Passage) -> str:
    """Return the text that ``passage`` is found by."""
    labels = (segment.label for segment in passage.segments if segment.kind is Kind.ROW)
    about = [passage.title, *passage.section, passage.caption, *labels]
    return valid(" ".join([*about, passage.text]))


def search(
    searcher: tantivy.Searcher,
    schema: tantivy.Schema,
    load: Callable[[tantivy.DocAddress], Passage],
    question: str,
    limit: int,
) -> list[Hit]:
    """Return the best passages for ``question``: all of them, if there are few enough."""
    terms = search_terms(question)
    query = any_of(_selective(searcher, terms), schema, FIELD)
    if searcher.num_docs <= limit:
        query = query.or_should_match(Query.const_score_query(Query.all_query(), 0))
    found = [(score, load(at)) for score, at in searcher.search(query, limit, count=False).hits]
    best = max((score for score, _ in found), default=0)
    return [Hit(passage, score - best, _coverage(terms, passage)) for score, passage in found]


def _selective(searcher: tantivy.Searcher, terms: list[str]) -> list[str]:
    """In a large index the commonest terms take most of the time, and decide the least."""
    counts = {term: searcher.doc_freq(FIELD, term) for term in terms}
    kept: list[str] = []
    n_postings = 0
    for term in sorted(terms, key=counts.__getitem__):
        if n_postings and n_postings + counts[term] > _MAX_POSTINGS:
            break
        kept.append(term)
        n_postings += counts[term]
    return kept


def _coverage(terms: list[str], passage: Passage) -> float:
    held = set(terms).intersection(ANALYSER.analyze(indexed_text(passage)))
    return len(held) / max(len(terms), 1)
