"""Read and write files of questions and of predictions."""

import json
import os
import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any
from urllib.parse import unquote

from holoqa.datasets.checking import DiskCounter, Outcome, check_records
from holoqa.datasets.examples import Dataset, Example, Question, Reference, Rejection
from holoqa.datasets.json_files import json_records, parse_values
from holoqa.datasets.records import Record, as_text, read_claims
from holoqa.datasets.tables import table_records
from holoqa.decoding import decode, naming, read_blocks
from holoqa.errors import HoloQAError
from holoqa.storage import replacing
from holoqa.text.checks import check_question

_N_SHOWN = 5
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


def read_examples(data: object, warn: Callable[[str], None]) -> list[Example]:
    """Return the labelled questions of a file, or check those that are given."""
    if isinstance(data, str | os.PathLike):
        return read_labelled(data, warn)
    if isinstance(data, Dataset):
        return data.examples
    examples: list[Any] = list(data) if isinstance(data, Iterable) else [data]
    for one in examples:
        if not isinstance(one, Example):
            raise HoloQAError(f"expected a path or examples, not {reprlib.repr(one)}")
        if not all(isinstance(answer, Reference) for answer in one.references):
            raise HoloQAError(f"question {one.id} has an answer that is not a Reference")
        if not all(one.context.startswith(r.text, r.start) for r in one.references):
            raise HoloQAError(f"question {one.id} has an answer that is not at its offset")
    return examples


def read_labelled(path: str | os.PathLike[str], warn: Callable[[str], None]) -> list[Example]:
    """Read questions with answers, and ``warn`` of what was repaired or left out."""
    dataset = read_dataset(path := Path(path))
    if not dataset.labelled:
        raise HoloQAError(f"{path} gives no answers to its questions")
    if not dataset.examples:
        first = dataset.rejected[0]
        raise HoloQAError(f"{path} has no usable question; {first.id}: {first.reason}")
    if dataset.n_repaired:
        warn(f"{path}: repaired the offsets of {dataset.n_repaired:,} question(s)")
    notes = [*map(str, dataset.rejected), *dataset.warnings]
    report_left_out(path, len(dataset.rejected), notes, warn)
    return dataset.examples


def report_left_out(
    path: Path, n_left_out: int, notes: Iterable[str], warn: Callable[[str], None]
) -> None:
    """Count the questions left out, and show the first reasons and warnings."""
    if n_left_out:
        warn(f"{path}: left out {n_left_out:,} question(s)")
    remaining = iter(notes)
    for note in islice(remaining, _N_SHOWN):
        warn(f"  {note}")
    if n_more := sum(1 for _ in remaining):
        warn(f"  and {n_more:,} more, which `holoqa check` lists")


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


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    """Write ``examples`` as JSON Lines."""
    with replacing(path) as temporary, temporary.open("w") as file:
        for example in examples:
            row = {name: getattr(example, name) for name in ("id", "title", "question", "context")}
            answers = [{"text": one.text, "answer_start": one.start} for one in example.references]
            print(json.dumps(row | {"answers": answers}), file=file)


class Spool:
    """The questions of a file that can be asked, without their answers, in temporary files.

    The file is read once, so it may be a pipe.
    """

    def __init__(self, path: Path, questions: IO[str], notes: IO[str]) -> None:
        self._questions, self._notes = questions, notes
        self._length = self.n_rejected = 0
        is_labelled, has_unanswerable, context = False, False, None
        for outcome in stream_outcomes(path):
            is_labelled |= outcome.labelled
            if one := outcome.example:
                has_unanswerable |= outcome.labelled and not (outcome.problem or one.references)
                _put(questions, [one.id, one.question, one.context != context and one.context])
                self._length, context = self._length + 1, one.context
            else:
                _put(notes, str(Rejection(outcome.id, outcome.problem)))
                self.n_rejected += 1
            for warning in outcome.warnings:
                _put(notes, warning)
        self.all_have_answers = is_labelled and not has_unanswerable

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Example]:
        context = ""
        for key, question, new_context in _values(self._questions):
            context = new_context or context
            yield Example(key, question, context, ())

    def notes(self) -> Iterator[str]:
        """Yield each rejection and warning."""
        return _values(self._notes)


@contextmanager
def spooled(path: Path) -> Iterator[Spool]:
    """Read and check ``path``, and delete the temporary files afterwards."""
    try:
        with TemporaryFile("w+") as questions, TemporaryFile("w+") as notes:
            yield Spool(path, questions, notes)
    except OSError as error:  # reading and writing the user's files raise errors of their own
        raise HoloQAError(
            f"cannot keep the questions in {gettempdir()}: {error.strerror}"
        ) from error


def _put(file: IO[str], value: object) -> None:
    print(json.dumps(value), file=file)


def _values(file: IO[str]) -> Iterator[Any]:
    file.seek(0)
    return map(json.loads, file)


def write_articles(examples: Iterable[Example], folder: Path) -> dict[str, Path]:
    """Write each title's contexts as one text file, and return the files by title."""
    articles: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        articles[example.title][example.context] = None
    folder.mkdir(parents=True, exist_ok=True)
    files = {title: folder / f"{unquote(title).replace('/', '_')}.txt" for title in articles}
    for title, contexts in articles.items():
        files[title].write_bytes("\n\n".join(contexts).encode())
    return files
