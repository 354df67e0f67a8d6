"""Train the bundled reader on SQuAD and Natural Questions, with a teacher."""

import random
from dataclasses import replace
from pathlib import Path

import typer
from questions import choose_questions

from holoqa.datasets.examples import Example
from holoqa.text.annotators import load_annotator
from holoqa.text.sentences import sentence_spans
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import bundled_vectors

RELEASE = (
    PRESETS["default"]
    .with_network(dropout=0.05)
    .with_schedule(epochs=18, batch_size=128, rate=0.002, decay_share=0.85, weight_decay=0.05)
    .with_schedule(warmup_steps=200, wrong_passages=0.25, unrelated_snippets=0.15)
)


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


def main(squad: Path, squad_dev: Path, natural_questions: Path, teacher: Path, out: Path) -> None:
    """Train into OUT, or go on there. TEACHER is the folder that teacher.py filled."""
    examples, validation = choose_questions(squad, squad_dev, natural_questions)
    validation += on_unrelated_sentences(validation)
    job = Job(RELEASE, load_annotator(), bundled_vectors(), teacher=teacher)
    train(job, examples, out, validation=validation, resume=True)


if __name__ == "__main__":
    typer.run(main)
