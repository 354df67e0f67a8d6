"""``holoqa evaluate``"""

from dataclasses import asdict
from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.inputs import labelled_examples, warn
from holoqa.cli.output import print_json
from holoqa.errors import HoloQAError


@click.command()
@options.data
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="FILE",
    help="Score these answers instead of a model's.",
)
@options.model
@options.min_score
@options.json
def evaluate(
    data: Path, predictions: Path | None, model: Path | None, min_score: float | None, json: bool
) -> None:
    """Print SQuAD's exact match and F1, in percent."""
    from holoqa.datasets.files import read_predictions
    from holoqa.datasets.metrics import score
    from holoqa.progress import track
    from holoqa.reading.predicting import predict, threshold_for
    from holoqa.reading.reader import Reader

    if predictions and (model or min_score is not None):
        raise HoloQAError("--predictions scores a file, so --model and --min-score do not apply")
    examples = labelled_examples(data)
    if predictions:
        answers = read_predictions(predictions)
    else:
        min_score = threshold_for(all(example.references for example in examples), min_score)
        found = predict(Reader.load(model), examples, min_score)
        answers = dict(track(found, "Answering", len(examples)))
    scores = score(examples, answers)
    if scores.n_missing:
        warn(f"{scores.n_missing:,} question(s) have no prediction, and score zero")
    if json:
        print_json(
            asdict(scores, dict_factory=lambda items: {k: v for k, v in items if v is not None})
        )
        return
    print(f"{'':<13}{'exact match':>12}{'F1':>8}{'total':>9}")
    parts = {"all": scores, "answerable": scores.answerable, "unanswerable": scores.unanswerable}
    for name, part in parts.items():
        if part:
            print(f"{name:<13}{part.exact_match:>12.2f}{part.f1:>8.2f}{part.total:>9,}")
