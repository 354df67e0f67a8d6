"""BM25 on tantivy: how text becomes search terms, and a question a query."""

import re
import unicodedata
from collections.abc import Iterable

import tantivy
from tantivy import Filter, Occur, Query

ANALYSER_NAME = "holoqa"

_QUESTION_WORDS = """what which who whom whose when where why how
    do does did were has have had am can could should would shall might must get got need want
    i me my we our you your any about from so up out s t d m ve ll"""
_HOW_MUCH = re.compile(r"(?i)\bhow\s+(?:many|much|long)\b")
_UNSEEN = re.compile(r"[\u00ad\u0300-\u036f\u200c\u200d\u2060]")  # soft hyphens, accents, joiners
_HYPHEN = re.compile(r"[\u2010-\u2013]")
_SYMBOL = re.compile(r"(?<=[A-Za-z])(?:\+\+|#(?![\w/-]))")
_CODE = re.compile(r"\b[A-Za-z]{1,8}+-?\d[A-Za-z\d]*+(?:-[A-Z\d]++\b)*+")
_IN_CODE = re.compile(r"-(?<=[A-Za-z]-)\d")  # far quicker to rule out


def _analyser(*, keep_stop_words: bool) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    filters = [Filter.remove_long(64), Filter.lowercase(), Filter.ascii_fold()]
    if not keep_stop_words:
        filters += [Filter.stopword("english"), Filter.custom_stopword(_QUESTION_WORDS.split())]
    for step in [*filters, Filter.stemmer("english")]:
        builder = builder.filter(step)
    return builder.build()


ANALYSER = _analyser(keep_stop_words=True)
_CONTENT_ANALYSER = _analyser(keep_stop_words=False)


def normalise(text: str) -> str:
    """Prepare a text for ``ANALYSER``, which knows only runs of letters and digits."""
    if not text.isascii():
        text = _UNSEEN.sub("", unicodedata.normalize("NFC", text))
        text = _HYPHEN.sub("-", text.encode(errors="replace").decode())  # no lone surrogates
    if "++" in text or "#" in text:
        text = _SYMBOL.sub(lambda match: "sharp" if match[0] == "#" else "plusplus", text)
    return " ".join([text, *(code.replace("-", "") for code in _hyphenated_codes(text))])


def search_terms(question: str) -> list[str]:
    """Return the content words of ``question``, or all words if it has none. It has no syntax."""
    question = normalise(question)
    terms = _CONTENT_ANALYSER.analyze(_HOW_MUCH.sub("", question)) or ANALYSER.analyze(question)
    return list(dict.fromkeys(terms))


def respell_codes(question: str, texts: Iterable[str]) -> str:
    """Write each code in ``question``, such as ``KV420`` or ``KV-420``, as ``texts`` have it."""
    if not _CODE.search(question):
        return question
    written = [code for text in texts for code in _CODE.findall(text)]
    spellings = {code.replace("-", "").lower(): code for code in reversed(written)}
    return _CODE.sub(
        lambda code: spellings.get(code[0].replace("-", "").lower(), code[0]), question
    )


def _hyphenated_codes(text: str) -> list[str]:
    return [code for code in _CODE.findall(text) if "-" in code] if _IN_CODE.search(text) else []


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
            writer.add_document(tantivy.Document(text=normalise(text), position=position))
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
