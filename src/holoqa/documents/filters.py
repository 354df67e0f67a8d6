"""Select passages by their source and metadata, inside a search."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import tantivy
from tantivy import Occur, Query

from holoqa.errors import HoloQAError
from holoqa.text.passages import Passage

type Where = Mapping[str, Any]

FIELDS = _FILE, _RECORD, _METADATA = "file", "record", "metadata"
"""The fields of an index that hold :func:`filter_terms`. Files lie apart from their many records,
so that a glob need not go through those."""

_SEVERAL = (list, tuple, set, frozenset)
_MAX_TERM_CHARACTERS = 200
_MAX_GLOB_CHARACTERS = 4096
_WILDCARD = re.compile(r"\*\*/|\*+|\?|\[!?[^]]+\]|.", re.DOTALL)


def filter_terms(passage: Passage) -> Iterator[tuple[str, str]]:
    """Yield each field and term by which ``passage`` can be selected."""
    yield _FILE, _path_term(passage.path or passage.source)
    if passage.path and passage.record is not None:
        yield _RECORD, _path_term(passage.source)
    for name, value in passage.metadata.items():
        for one in _listed(value):
            yield _METADATA, _metadata_term(name, one)


def where_query(where: Where | None, schema: tantivy.Schema) -> Query | None:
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
        if name == "source":
            globs = [(Occur.Should, _glob_query(one, schema)) for one in values]
            conditions.append(Query.boolean_query(globs))
        else:
            terms = [_metadata_term(name, one) for one in values]
            conditions.append(Query.term_set_query(schema, _METADATA, terms))
    return Query.boolean_query([(Occur.Must, condition) for condition in conditions])


def source_query(source: str, schema: tantivy.Schema) -> Query:
    """Match the passages of one file or record."""
    term = _path_term(source)
    either = [Query.term_query(schema, field, term, "basic") for field in (_FILE, _RECORD)]
    return Query.boolean_query([(Occur.Should, query) for query in either])


def _glob_query(given: object, schema: tantivy.Schema) -> Query:
    """Match a whole source, or its end from after any slash."""
    glob = _path_term(str(given)).removeprefix("./")
    pattern = "(?s)(.*/)?" + "".join(map(_as_regex, _WILDCARD.findall(glob[:_MAX_GLOB_CHARACTERS])))
    fields = (_FILE, _RECORD) if "#" in glob else (_FILE,)
    try:
        matches = [Query.regex_query(schema, field, pattern) for field in fields]
    except ValueError as error:
        raise HoloQAError(f"cannot use {glob[:80]!r} as a glob") from error
    matches.append(source_query(str(given), schema))  # a name may have brackets of its own
    return Query.boolean_query([(Occur.Should, query) for query in matches])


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
    if isinstance(value, bool) or value is None:
        value = {True: "true", False: "false", None: "null"}[value]
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    term = ascii((name, str(value)))
    is_long = len(term) > _MAX_TERM_CHARACTERS
    return hashlib.sha256(term.encode()).hexdigest() if is_long else term


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, _SEVERAL) else [value]
