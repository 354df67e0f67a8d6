"""BM25 on tantivy: how text becomes search terms, and a question a query."""

from collections.abc import Iterable

import tantivy
from tantivy import Filter, Occur, Query

ANALYSER_NAME = "holoqa"


def _analyser(*, keep_stop_words: bool) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    filters = [Filter.remove_long(64), Filter.lowercase(), Filter.ascii_fold()]
    if not keep_stop_words:
        filters += [Filter.stopword("english"), Filter.custom_stopword(_QUESTION_WORDS)]
    for step in [*filters, Filter.stemmer("english")]:
        builder = builder.filter(step)
    return builder.build()


_QUESTION_WORDS = ["what", "which", "who", "whom", "whose", "when", "where", "why", "how"]
_QUESTION_WORDS += ["do", "does", "did", "were", "has", "have", "had", "s"]
ANALYSER = _analyser(keep_stop_words=True)
_CONTENT_ANALYSER = _analyser(keep_stop_words=False)


def search_terms(question: str) -> list[str]:
    """Return the content words of ``question``, or all words if it has none. It has no syntax."""
    question = valid(question)
    return list(dict.fromkeys(_CONTENT_ANALYSER.analyze(question) or ANALYSER.analyze(question)))


def any_of(terms: Iterable[str], schema: tantivy.Schema, field: str) -> Query:
    """Match any of ``terms``, scoring by BM25."""
    return Query.boolean_query(
        [(Occur.Should, Query.term_query(schema, field, term, "freq")) for term in terms]
    )


class MemoryIndex:
    """A search index over a few thousand texts, which is never stored."""

    def __init__(self, texts: Iterable[str]) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("text", tokenizer_name=ANALYSER_NAME, index_option="freq")
        self._schema = builder.add_integer_field("position", fast=True).build()
        index = tantivy.Index(self._schema)
        index.register_tokenizer(ANALYSER_NAME, ANALYSER)
        writer = index.writer(num_threads=1)
        for position, text in enumerate(texts):
            writer.add_document(tantivy.Document(text=valid(text), position=position))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def search(self, question: str, limit: int) -> list[int]:
        """Return the positions of the best texts for ``question``, best first."""
        query = any_of(search_terms(question), self._schema, "text")
        addresses = [address for _, address in self._searcher.search(query, limit, False).hits]
        return [
            int(value or 0) for value in self._searcher.fast_field_values("position", addresses)
        ]


def valid(text: str) -> str:
    """Replace lone surrogates, which tantivy refuses."""
    return text.encode(errors="replace").decode()
