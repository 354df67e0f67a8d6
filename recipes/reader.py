"""Train the bundled reader on SQuAD and Natural Questions."""

from pathlib import Path
from urllib.parse import unquote

import typer

from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.datasets.holdout import hold_out
from holoqa.text.annotators import load_annotator
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import bundled_vectors

RELEASE = (
    PRESETS["default"]
    .with_network(dropout=0.15)
    .with_schedule(epochs=9, batch_size=64, rate=0.0016, decay_share=0.8, weight_decay=0.08)
)


def article(example: Example) -> str:
    return unquote(example.title).replace("_", " ").casefold()


def main(squad: Path, squad_dev: Path, natural_questions: Path, out: Path) -> None:
    """SQUAD_DEV is read only for its titles, to keep its articles out of training."""
    examples, validation = hold_out(read_dataset(squad).examples)
    reserved = set(map(article, validation + read_dataset(squad_dev).examples))
    examples += [
        one for one in read_dataset(natural_questions).examples if article(one) not in reserved
    ]
    job = Job(RELEASE, load_annotator(), bundled_vectors())
    train(job, examples, out, validation=validation, resume=True)


if __name__ == "__main__":
    typer.run(main)
