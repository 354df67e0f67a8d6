"""Train the bundled reader on SQuAD and Natural Questions, with a teacher."""

from pathlib import Path

import typer
from questions import choose_questions, on_unrelated_sentences

import holoqa
from holoqa.training.presets import PRESETS

RELEASE = (
    PRESETS["default"]
    .with_network(dropout=0.05)
    .with_schedule(epochs=18, batch_size=128, rate=0.002, decay_share=0.85, weight_decay=0.05)
    .with_schedule(warmup_steps=200, wrong_passages=0.25, unrelated_snippets=0.15)
    .with_schedule(cropped_passages=0.15)
)


def main(squad: Path, squad_dev: Path, natural_questions: Path, teacher: Path, out: Path) -> None:
    """Train into OUT, or go on there. TEACHER is the folder that teacher.py filled."""
    examples, validation = choose_questions(squad, squad_dev, natural_questions)
    validation += on_unrelated_sentences(validation)
    holoqa.train(examples, out, preset=RELEASE, teacher=teacher, validation=validation, resume=True)


if __name__ == "__main__":
    typer.run(main)
