"""Turn records into examples, repairing ids and offsets and accounting for the rest."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from holoqa.datasets.examples import Example, Reference
from holoqa.datasets.records import Record, as_text, read_claims
from holoqa.errors import HoloQAError
from holoqa.text.checks import check_context, check_question
from holoqa.text.tokeniser import is_blank

# What other programs count differently, and how far each one moves the true offset from theirs.
_MISCOUNTS = (
    (re.compile("[\U00010000-\U0010ffff]"), -1),  # two UTF-16 units
    (re.compile("\r\n"), +1),  # counted as LF
    (re.compile("(?<!\r)\n"), -1),  # counted as CRLF
)


class DiskCounter:
    """A count for each string, 0 at first, in a temporary database that closing deletes."""

    def __init__(self) -> None:
        # A generator that holds it may be resumed from another thread.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._run("CREATE TABLE counts (key PRIMARY KEY, count) WITHOUT ROWID")

    def __getitem__(self, key: str) -> int:
        row = self._run("SELECT count FROM counts WHERE key = ?", ascii(key)).fetchone()
        return row[0] if row else 0

    def __setitem__(self, key: str, count: int) -> None:
        self._run("REPLACE INTO counts VALUES (?, ?)", ascii(key), count)

    def close(self) -> None:
        """Delete the database."""
        self._database.close()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise HoloQAError(f"cannot write a temporary file: {error}") from error


@dataclass(slots=True)
class Outcome:
    """What became of one record.

    :param example: ``None`` if the question cannot even be asked.
    :param problem: Why it cannot be trained on or scored, or "".
    :param labelled: Whether the record gives answers, or says that there are none.
    """

    id: str
    example: Example | None = None
    problem: str = ""
    labelled: bool = False
    repaired: bool = False
    warnings: list[str] = field(default_factory=list)


def check_records(
    records: Iterable[Record], n_uses: Counter[str] | DiskCounter
) -> Iterator[Outcome]:
    """Yield each record's outcome, under an id that no other has.

    :param n_uses: Empty; it is where the ids are remembered.
    """
    for number, record in enumerate(records, 1):
        stated = "" if record.id is None else str(record.id).strip()
        stated = stated or f"question-{number}"
        outcome = Outcome(stated)
        while n_uses[outcome.id]:
            n_uses[stated] += 1
            outcome.id = f"{stated}#{n_uses[stated]}"
        n_uses[outcome.id] = 1
        if outcome.id != stated:
            outcome.warnings.append(f"the id {stated!r} is repeated, and became {outcome.id!r}")
        _check(record, outcome)
        yield outcome


def _check(record: Record, outcome: Outcome) -> None:
    outcome.labelled = record.answers is not None
    try:
        check_question(question := _required(record.question, "question").strip())
        check_context(context := _required(record.context, "context"))
    except HoloQAError as error:
        outcome.problem = str(error)
        return
    try:
        references = _references(record, context, outcome)
    except HoloQAError as error:
        references, outcome.problem = (), str(error)
    title = "" if record.title is None else str(record.title).strip()
    outcome.example = Example(outcome.id, question, context, references, title)


def _required(value: object, what: str) -> str:
    text = as_text(value, what)
    if is_blank(text):
        raise HoloQAError(f"the {what} is blank")
    return text


def _references(record: Record, context: str, outcome: Outcome) -> tuple[Reference, ...]:
    claims = read_claims(record)
    outcome.labelled = claims is not None
    references, absent = [], []
    for claim in claims or ():
        if reference := locate(context, claim.text, claim.start):
            references.append(reference)
            outcome.repaired |= claim.start not in (None, reference.start)
        else:
            absent.append(f"the answer {_quote(claim.text)} is not in the context")
    if absent and not references:
        raise HoloQAError(absent[0])
    outcome.warnings += [f"{outcome.id!r}: {cause}, and was left out" for cause in absent]
    return tuple(references)


def _quote(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def locate(context: str, text: str, start: int | None) -> Reference | None:
    """Return the occurrence of ``text`` that ``start`` means, or ``None`` if there is none.

    Without ``start`` that is the first, preferring whole words. If ``text`` occurs only with other
    spacing or line endings, the reference has the context's.

    :param text: The answer, neither blank nor surrounded by whitespace.
    """
    if start is not None and context.startswith(text, start):
        return Reference(text, start)
    if text not in context:
        respaced = re.search(r"\s+".join(map(re.escape, text.split())), context)
        if respaced is None:
            return None
        text = respaced[0]
    return Reference(text, _first(context, text) if start is None else _meant(context, text, start))


def _first(context: str, text: str) -> int:
    first = position = context.find(text)
    while position >= 0:
        end = position + len(text)
        if not (context[position - 1 : position].isalnum() or context[end : end + 1].isalnum()):
            return position
        position = context.find(text, position + 1)
    return first


def _meant(context: str, text: str, start: int) -> int:
    around = context.rfind(text, 0, start + len(text)), context.find(text, start)
    nearest = min((found for found in around if found >= 0), key=lambda found: abs(found - start))
    if abs(nearest - start) <= 1:
        return nearest
    # A miscount grows along the context, until another occurrence may be nearer than the true one.
    recounted = (_recount(context, start, pattern, step) for pattern, step in _MISCOUNTS)
    return next((found for found in recounted if context.startswith(text, found)), nearest)


def _recount(context: str, position: int, pattern: re.Pattern[str], step: int) -> int:
    for match in pattern.finditer(context):
        if match.start() >= position:
            break
        position += step
    return position
