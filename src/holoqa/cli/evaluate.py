"""``holoqa evaluate``"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import holoqa
from holoqa.cli import options
from holoqa.cli.terminal import labelled_examples, print_json, warn
from holoqa.errors import HoloQAError

if TYPE_CHECKING:
    from holoqa.datasets.metrics import Scores
    from holoqa.evaluation import CollectionScores


@click.command()
@options.data
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="FILE",
    help="Score these answers instead of a model's.",
)
@click.option(
    "--documents",
    type=options.PATH,
    multiple=True,
    help="Ask this file or folder, so that the questions need no context.",
)
@options.model
@options.min_score
@options.json
def evaluate(
    data: Path,
    predictions: Path | None,
    documents: tuple[Path, ...],
    model: str | None,
    min_score: float | None,
    json: bool,
) -> None:
    """Print SQuAD's exact match and F1, in percent."""
    from holoqa.datasets.files import read_predictions
    from holoqa.datasets.metrics import Scores, score

    scores: Scores | CollectionScores
    if predictions:
        if model or documents or min_score is not None:
            raise HoloQAError(
                "--predictions scores a file, so --model, --documents and --min-score do not apply"
            )
        scores = score(labelled_examples(data), read_predictions(predictions))
        if scores.n_missing:
            warn(f"{scores.n_missing:,} question(s) have no prediction, and score zero")
    elif documents:
        collection = holoqa.Collection.open(documents, reader=holoqa.Reader.load(model))
        scores = holoqa.evaluate(data, documents=collection, min_score=min_score)
    else:
        examples = labelled_examples(data)
        scores = holoqa.evaluate(examples, reader=holoqa.Reader.load(model), min_score=min_score)

    if json:
        print_json(
            asdict(scores, dict_factory=lambda items: {k: v for k, v in items if v is not None})
        )
    elif isinstance(scores, Scores):
        _print_scores(scores)
    else:
        _print_collection_scores(scores)


def _print_scores(scores: Scores) -> None:
    print(f"{'':<13}{'exact match':>12}{'F1':>8}{'total':>9}")
    parts = {"all": scores, "answerable": scores.answerable, "unanswerable": scores.unanswerable}
    for name, part in parts.items():
        if part:
            print(f"{name:<13}{part.exact_match:>12.2f}{part.f1:>8.2f}{part.total:>9,}")


def _print_collection_scores(scores: CollectionScores) -> None:
    groups = {
        f"{scores.n_answerable:,} answerable": {
            "F1, always answering": scores.f1,
            "exact match, always answering": scores.exact_match,
            "right": scores.right,
            "wrong": scores.wrong,
            "refused": scores.refused,
            "in the first ten passages": scores.recall,
        },
        f"{scores.total - scores.n_answerable:,} unanswerable": {
            "answered": scores.unanswerable_answered
        },
    }
    for group, figures in groups.items():
        print(group)
        for name, figure in figures.items():
            if figure is not None:
                print(f"  {name:<30}{figure:>6.1f}")
