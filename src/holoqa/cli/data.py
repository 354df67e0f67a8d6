"""The commands for files of questions: ``check``, ``split``, ``predict`` and ``download``."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from holoqa.cli import options
from holoqa.cli.terminal import labelled_examples, print_json, printable, spare_inputs, warn
from holoqa.errors import HoloQAError

if TYPE_CHECKING:
    from holoqa.reading.answer import Answer

Answers = Iterable[tuple[str, "Answer | None"]]
_NO_ANSWER = {"answer": "", "score": None, "start": None, "end": None}


@click.command()
@options.data
@options.json
def check(data: Path, json: bool) -> None:
    """Count a file's usable questions, and list those that are not."""
    from holoqa.datasets.files import read_dataset

    dataset = read_dataset(data)
    n_without_answer = sum(not example.references for example in dataset.examples)
    counts = {
        "questions": len(dataset.examples),
        "unanswerable": n_without_answer if dataset.labelled else 0,
        "repaired": dataset.n_repaired,
    }
    warnings = dataset.warnings + ["the file gives no answers"] * (not dataset.labelled)
    if json:
        print_json(
            counts | {"rejected": dataset.rejected} | ({"warnings": warnings} if warnings else {})
        )
        return
    for name, count in (counts | {"rejected": len(dataset.rejected)}).items():
        print(f"{name:<14}{count:>9,}")
    for rejection in dataset.rejected:
        print(printable(f"rejected {rejection}"))
    for warning in warnings:
        print(printable(f"warning: {warning}"))


@click.command()
@options.data
@click.option(
    "--train",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="A new JSON Lines file to train on.",
)
@click.option(
    "--test",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="A new one for the held-out part.",
)
@click.option("--share", type=click.FloatRange(0, 0.5), default=0.2, help="How much to hold out.")
def split(data: Path, train: Path, test: Path, share: float) -> None:
    """Set whole documents aside, to test a model on text that it has not seen."""
    from holoqa.datasets.examples import split_off
    from holoqa.datasets.files import write_examples
    from holoqa.storage import make_folder

    for path in (train, test):
        if path.exists():
            raise HoloQAError(f"{path} already exists; choose another name or delete it")
        if path.suffix.lower() != ".jsonl":
            raise HoloQAError(f"{path} will hold JSON Lines, so end its name in .jsonl")
        make_folder(path.parent)
    if train.resolve() == test.resolve():
        raise HoloQAError("--train and --test name the same file")
    examples = labelled_examples(data)
    parts = split_off(examples, share * len(examples))
    if not parts:
        raise HoloQAError(f"cannot hold out {share:.0%} of {len(examples):,} question(s)")
    if {one.title for one in parts[0] if one.title} & {one.title for one in parts[1]}:
        warn("There are too few documents to set whole ones aside, so both files draw on them")
    for path, part in zip((train, test), parts, strict=True):
        write_examples(path, part)
        n_documents = len({example.title or example.context for example in part})
        print(f"{path}: {len(part):,} questions on {n_documents:,} document(s)")


@click.command()
@options.data
@click.option(
    "--out", type=options.PATH, required=True, metavar="FILE", help="Where to write {id: answer}."
)
@click.option(
    "--jsonl", is_flag=True, help="Write a line for each question, with score and offsets."
)
@options.model
@options.min_score
def predict(data: Path, out: Path, jsonl: bool, model: str | None, min_score: float | None) -> None:
    """Answer every question in a file; "" means no answer."""
    from holoqa.datasets.files import report_left_out, spooled
    from holoqa.progress import track
    from holoqa.reading.predicting import best_answers, threshold_for
    from holoqa.reading.reader import Reader
    from holoqa.storage import replacing

    spare_inputs(out, data)
    reader = Reader.load(model)
    with spooled(data) as questions, replacing(out) as path, path.open("w") as file:
        report_left_out(data, questions.n_rejected, questions.notes(), warn)
        min_score = threshold_for(questions.all_have_answers, min_score)
        answers = track(best_answers(reader, questions, min_score), "Answering", len(questions))
        (_write_lines if jsonl else _write_object)(answers, file)


def _write_object(answers: Answers, file: TextIO) -> None:
    file.write("{")
    for number, (key, found) in enumerate(answers):
        entry = f"{json.dumps(key)}: {json.dumps(found.answer if found else '')}"
        file.write(f",\n{entry}" if number else f"\n{entry}")
    file.write("\n}\n")


def _write_lines(answers: Answers, file: TextIO) -> None:
    for key, found in answers:
        fields = {name: getattr(found, name) for name in _NO_ANSWER} if found else _NO_ANSWER
        print(json.dumps({"id": key, **fields}), file=file)


@click.command()
@click.argument("name", help="squad or glove.")
def download(name: str) -> None:
    """Fetch SQuAD 1.1 or GloVe 840B into the cache, and print where it is."""
    from holoqa.datasets import downloads

    print(downloads.download(name))
