"""Read files of questions and of predictions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from holoqa.datasets.answers import as_text, read_claims
from holoqa.datasets.checking import Outcome, check_records
from holoqa.datasets.disk_counter import DiskCounter
from holoqa.datasets.examples import Dataset, Example, Question, Rejection
from holoqa.datasets.json_layouts import json_records
from holoqa.datasets.json_values import parse_values
from holoqa.datasets.records import Record
from holoqa.datasets.tables import table_records
from holoqa.decoding import decode, naming, read_blocks
from holoqa.errors import HoloQAError
from holoqa.text.checks import check_question

_JSON_START = re.compile(r"\s*[{\[]")


def read_dataset(path: str | Path) -> Dataset:
    """Read SQuAD, JSON Lines, MRQA, Label Studio, CSV or TSV, gzipped or not.

    :raises HoloQAError: If the file is damaged, past a limit, or not question-answering data.
    """
    outcomes = list(check_records(_sharing_contexts(_read_records(Path(path))), Counter()))
    labelled = any(outcome.labelled for outcome in outcomes)
    examples, rejected, unlocated = [], [], []
    for outcome in outcomes:
        if outcome.example and not outcome.problem and outcome.labelled == labelled:
            examples.append(outcome.example)
            continue
        reason = outcome.problem or "it has no answer, and is not marked as unanswerable"
        rejected.append(Rejection(outcome.id, reason))
        if outcome.example:
            unlocated.append(outcome.example)
    n_repaired = sum(outcome.repaired for outcome in outcomes)
    warnings = [warning for outcome in outcomes for warning in outcome.warnings]
    return Dataset(examples, n_repaired, rejected, labelled, unlocated, warnings)


def stream_questions(path: str | Path) -> Iterator[Example | Rejection]:
    """Yield, in order, each question that can be asked and a rejection for each that cannot.

    The examples are :func:`read_dataset`'s ``examples`` and ``unlocated``. Any format is accepted;
    JSON Lines are read in constant memory.
    """
    for outcome in stream_outcomes(Path(path)):
        yield outcome.example or Rejection(outcome.id, outcome.problem)


def stream_outcomes(path: Path) -> Iterator[Outcome]:
    """Yield what becomes of each of a file's records, in order."""
    with closing(DiskCounter()) as n_uses:
        yield from check_records(_read_records(path), n_uses)


def read_questions(path: str | Path) -> list[Question]:
    """Read questions that have answers and need no context, in any format of a data set."""
    questions = []
    for number, record in enumerate(_read_records(Path(path), required="answers"), 1):
        with naming(f"{path}: question {number}"):
            check_question(text := as_text(record.question, "question").strip())
            answers = tuple(claim.text for claim in read_claims(record) or ())
            questions.append(Question(text, answers, as_text(record.source, "source").strip()))
    return questions


def read_predictions(path: str | Path) -> dict[str, str]:
    """Read a JSON object of ``{id: answer}``, gzipped or not."""
    with naming(path):
        match [value for _, value in parse_values(read_texts(Path(path)))]:
            case [dict(predictions)]:
                for key, answer in predictions.items():
                    if not isinstance(answer, str):
                        raise HoloQAError(f"the prediction for {key!r} is not text")
                return predictions
        raise HoloQAError("expected one JSON object that maps ids to answers")


def _read_records(path: Path, required: str = "context") -> Iterator[Record]:
    with naming(path):
        texts = read_texts(path)
        head = next(texts)
        if "\0" in head[:4]:
            raise HoloQAError("binary, or UTF-16 without a byte-order mark; save it as UTF-8 text")
        records: Iterator[Record]
        if _is_json(path, head):
            values = parse_values(chain([head], texts))
            records = (
                record for line, value in values for record in json_records(value, line, required)
            )
        else:
            records = iter(table_records("".join(chain([head], texts)), required))
        first = next(records, None)
        if first is None:
            raise HoloQAError("there are no questions in it")
        yield first
        yield from records


def read_texts(path: Path) -> Iterator[str]:
    """Yield the text of JSON Lines a block at a time, and of anything else whole."""
    blocks = read_blocks(path)
    head = next(blocks, b"")
    if _is_json_lines(head):
        yield from map(decode, chain([head], blocks))
    else:
        yield decode(b"".join(chain([head], blocks)))


def _is_json_lines(head: bytes) -> bool:
    first_line, _, rest = head.lstrip().partition(b"\n")
    return first_line.rstrip().endswith(b"}") and rest.lstrip().startswith(b"{")


def _is_json(path: Path, head: str) -> bool:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv"):  # its title may start with a bracket
        return False
    return suffix in (".json", ".jsonl") or bool(_JSON_START.match(head))


def _sharing_contexts(records: Iterable[Record]) -> Iterator[Record]:
    contexts: dict[str, str] = {}
    for record in records:
        if isinstance(record.context, str):
            record.context = contexts.setdefault(record.context, record.context)
        yield record
