"""Turn records into examples, repairing what can be repaired and accounting for the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from holoqa.datasets.answers import as_text, read_claims
from holoqa.datasets.disk_counter import DiskCounter
from holoqa.datasets.examples import Example, Reference
from holoqa.datasets.offsets import locate
from holoqa.datasets.records import Record
from holoqa.errors import HoloQAError
from holoqa.text.checks import check_context, check_question
from holoqa.text.tokeniser import is_blank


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
