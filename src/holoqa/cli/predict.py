"""``holoqa predict``"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from holoqa.cli import options
from holoqa.cli.inputs import report_left_out
from holoqa.cli.output import spare_inputs

if TYPE_CHECKING:
    from holoqa.reading.answer import Answer

Answers = Iterable[tuple[str, "Answer | None"]]
_NO_ANSWER = {"answer": "", "score": None, "start": None, "end": None}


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
def predict(
    data: Path, out: Path, jsonl: bool, model: Path | None, min_score: float | None
) -> None:
    """Answer every question in a file; "" means no answer."""
    from holoqa.datasets.spool import spooled
    from holoqa.progress import track
    from holoqa.reading.predicting import best_answers, threshold_for
    from holoqa.reading.reader import Reader
    from holoqa.storage import replacing

    spare_inputs(out, data)
    reader = Reader.load(model)
    with spooled(data) as questions, replacing(out) as path, path.open("w") as file:
        report_left_out(data, questions.n_rejected, questions.notes())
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
