"""``holoqa train``"""

from dataclasses import replace
from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.inputs import labelled_examples, warn
from holoqa.errors import HoloQAError


@click.command()
@options.data
@click.option(
    "--out", type=options.PATH, required=True, metavar="DIR", help="A new folder for the model."
)
@click.option(
    "--dev", type=options.PATH, metavar="DATA", help="Validate on this, not on part of DATA."
)
@click.option(
    "--from",
    "start",
    type=options.NAME_OR_PATH,
    metavar="MODEL",
    help="Fine-tune a folder, or 'bundled'.",
)
@click.option("--resume", is_flag=True, help="Go on from DIR's checkpoint.")
@click.option("--preset", help="default, baseline, paper, word-only or holographic.")
@click.option(
    "--vectors",
    type=options.NAME_OR_PATH,
    help="A GloVe, word2vec or fastText file, or a spaCy pipeline.",
)
@click.option("--annotator", help=options.ANNOTATORS)
@click.option("--slots", help="Some of pos,ent,dep,shape.")
@click.option("--epochs", type=float, help="Passes over the data; 0.5 is half.")
@click.option(
    "--batch-size", type=click.IntRange(1), help="Questions in a step, over all processes."
)
@click.option("--rate", type=float, help="The learning rate.")
@click.option("--seed", type=click.IntRange(0, 2**32), help="Decides every random choice.")
@options.device
def train(
    data: Path,
    out: Path,
    dev: Path | None,
    start: str | None,
    resume: bool,
    preset: str | None,
    vectors: str | None,
    annotator: str | None,
    slots: str | None,
    device: str | None,
    **schedule: float | None,
) -> None:
    """Train a reader, or fine-tune one."""
    from holoqa.reading.model import Model
    from holoqa.text.annotators import load_annotator
    from holoqa.training import job as training
    from holoqa.training.presets import PRESETS
    from holoqa.vectors.files import read_vectors

    if start and (preset or vectors or annotator or slots is not None):
        raise HoloQAError("--from keeps its model's preset, vectors, annotator and slots")
    if preset and preset not in PRESETS:
        raise HoloQAError(f"no preset named {preset!r}; choose from {', '.join(PRESETS)}")
    examples = labelled_examples(data)
    validation = labelled_examples(dev) if dev else None
    if start:
        job = training.Job.fine_tuning(Model.load(None if start == "bundled" else start))
    else:
        chosen = PRESETS[preset or "default"]
        if slots is not None:
            chosen = chosen.with_network(
                slots=tuple(dict.fromkeys(slots.replace(",", " ").split()))
            )
        tagger = load_annotator(annotator or "builtin")
        job = training.Job(chosen, tagger, read_vectors(vectors or "bundled"))
    changes = {name: value for name, value in schedule.items() if value is not None}
    job = replace(job, preset=job.preset.with_schedule(**changes))
    state = training.train(job, examples, out, validation=validation, resume=resume, device=device)
    if not state.history:  # under torchrun, only the first process has one
        return
    warn(f"The model is in {out}")
    best = state.best_record
    if not best["step"]:
        warn("Training did not raise the validation F1, so the model has its starting weights")
    print(
        f"validation F1 {best['f1']:.2f} and exact match {best['exact_match']:.2f} "
        f"at epoch {best['epoch']:.3g}, which was kept; F1 was {state.history[0]['f1']:.2f} before"
    )
