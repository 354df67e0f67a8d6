"""Train the bundled reader on SQuAD and Natural Questions, then teach it more restraint."""

import random
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import typer

from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.datasets.holdout import hold_out
from holoqa.reading.model import Model
from holoqa.text.annotators import load_annotator
from holoqa.text.sentences import sentence_spans
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import bundled_vectors

READING = (
    PRESETS["default"]
    .with_network(dropout=0.15)
    .with_schedule(epochs=9, batch_size=64, rate=0.0016, decay_share=0.8, weight_decay=0.08)
    .with_schedule(unrelated_snippets=0)
)
ABSTAINING = READING.with_schedule(
    epochs=0.5, rate=0.0003, decay_share=1, unrelated_snippets=1, cropped_passages=0.25, seed=1
)


def article(example: Example) -> str:
    return unquote(example.title).replace("_", " ").casefold()


def on_unrelated_sentences(examples: list[Example]) -> list[Example]:
    """Ask every third question of one sentence from another article."""
    generator, asked = random.Random(0), []
    for one in examples[::3]:
        context = generator.choice(
            [other for other in examples if other.title != one.title]
        ).context
        sentence = context[slice(*generator.choice(sentence_spans(context)))]
        asked.append(replace(one, id=f"{one.id}-unrelated", context=sentence, references=()))
    return asked


def main(squad: Path, squad_dev: Path, natural_questions: Path, out: Path) -> None:
    """SQUAD_DEV is read only for its titles, to keep its articles out of training."""
    examples, validation = hold_out(read_dataset(squad).examples)
    reserved = set(map(article, validation + read_dataset(squad_dev).examples))
    examples += [
        one for one in read_dataset(natural_questions).examples if article(one) not in reserved
    ]
    job = Job(READING, load_annotator(), bundled_vectors())
    train(job, examples, out / "reading", validation=validation, resume=True)

    job = replace(job, preset=ABSTAINING, parent=Model.load(out / "reading"))
    validation += on_unrelated_sentences(validation)
    train(job, examples, out / "final", validation=validation, resume=True)


if __name__ == "__main__":
    typer.run(main)
