"""Select passages by their source and metadata, inside a search."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from tantivy import Occur, Query

from holoqa.documents.search import SCHEMA
from holoqa.errors import HoloQAError
from holoqa.text.passages import Passage

type Where = Mapping[str, Any]

_SEVERAL = (list, tuple, set, frozenset)
_AS_IN_JSON = {"True": "true", "False": "false", "None": "null"}
_MAX_TERM_CHARACTERS = 200
_MAX_GLOB_CHARACTERS = 4096
_WILDCARD = re.compile(r"\*\*/|\*+|\?|\[!?[^]]+\]|.", re.DOTALL)


def filter_terms(passage: Passage) -> Iterator[tuple[str, str]]:
    """Yield each field and term by which ``passage`` can be selected."""
    yield "file", _path_term(passage.path or passage.source)
    if passage.path and passage.record is not None:
        yield "record", _path_term(passage.source)
    for name, value in passage.metadata.items():
        for one in _listed(value):
            yield "metadata", _metadata_term(name, one)


def where_query(where: Where | None) -> Query | None:
    """Match the passages that meet every condition, by any of its values."""
    if where is None or where == {}:
        return None
    if not isinstance(where, Mapping) or not all(isinstance(name, str) for name in where):
        raise HoloQAError(f'where must be a dict, such as {{"site": "north"}}, not {where!r}')
    conditions = []
    for name, value in where.items():
        values = _listed(value)
        if any(isinstance(one, Mapping) for one in values):
            raise HoloQAError(f"where takes a value or a list of values for {name!r}, not a dict")
        terms = [_metadata_term(name, one) for one in values]
        globs = [_glob_query(str(one)) for one in values if name == "source"]
        conditions.append(_any([Query.term_set_query(SCHEMA, "metadata", terms), *globs]))
    return Query.boolean_query([(Occur.Must, condition) for condition in conditions])


def source_query(source: str) -> Query:
    """Match the passages of one file or record."""
    term = _path_term(source)
    return _any(Query.term_query(SCHEMA, field, term, "basic") for field in ("file", "record"))


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


@lru_cache(maxsize=256)  # compiling takes longer than a search
def _glob_query(given: str) -> Query:
    """Match a whole source, or its end from after any slash."""
    glob = _path_term(given).removeprefix("./")
    if len(glob) > _MAX_GLOB_CHARACTERS:
        raise HoloQAError(f"a glob is past the limit of {_MAX_GLOB_CHARACTERS:,} characters")
    literal = "".join(map(_escaped, glob))  # a name may have brackets of its own
    pattern = "".join(map(_as_regex, _WILDCARD.findall(glob)))
    folders = "" if glob.startswith("/") else "(.*/)?"
    fields = ("file", "record") if "#" in glob else ("file",)
    try:
        return _any(
            Query.regex_query(SCHEMA, field, f"(?s){folders}{one}")
            for field in fields
            for one in {pattern, literal}
        )
    except ValueError as error:
        raise HoloQAError(f"cannot use {glob[:80]!r} as a glob") from error


def _as_regex(piece: str) -> str:
    if piece.startswith("*"):
        return "(.*/)?" if piece == "**/" else ".*"
    if piece == "?":
        return "."
    if len(piece) == 1:
        return _escaped(piece)
    members = "".join(c if c == "-" else _escaped(c) for c in piece[1:-1].removeprefix("!"))
    return f"[^{members}]" if piece[1] == "!" else f"[{members}]"


def _escaped(character: str) -> str:
    return f"\\x{{{ord(character):x}}}"


def _path_term(path: str) -> str:
    return path.replace(os.sep, "/").encode(errors="backslashreplace").decode()


def _metadata_term(name: str, value: object) -> str:
    """Compare values as text, so that the command line's ``year=2031`` finds the number."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    term = ascii((name, _AS_IN_JSON.get(text, text)))
    is_long = len(term) > _MAX_TERM_CHARACTERS
    return hashlib.sha256(term.encode()).hexdigest() if is_long else term


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, _SEVERAL) else [value]
