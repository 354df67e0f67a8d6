"""``holoqa train``"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from holoqa.cli.inputs import labelled_examples, warn
from holoqa.cli.options import Data
from holoqa.errors import HoloQAError


def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    dev: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Validate on this, not on part of DATA.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Fine-tune a folder, or 'bundled'."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from DIR's checkpoint.")] = False,
    preset: Annotated[
        str | None, typer.Option(help="default, baseline, paper, word-only or holographic.")
    ] = None,
    vectors: Annotated[
        str | None, typer.Option(help="A GloVe, word2vec or fastText file, or a spaCy pipeline.")
    ] = None,
    annotator: Annotated[
        str | None, typer.Option(help="A spaCy pipeline's name or folder.")
    ] = None,
    slots: Annotated[str | None, typer.Option(help="Some of pos,ent,dep,shape.")] = None,
    epochs: Annotated[float | None, typer.Option(help="Passes over the data; 0.5 is half.")] = None,
    batch_size: Annotated[int | None, typer.Option(help="Questions in a step.", min=1)] = None,
    rate: Annotated[float | None, typer.Option(help="The learning rate.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="Decides every random choice.", min=0, max=2**32)
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu or cuda; CUDA if there is one.")] = None,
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
    given = {"epochs": epochs, "batch_size": batch_size, "rate": rate, "seed": seed}
    changes = {name: value for name, value in given.items() if value is not None}
    job = replace(job, preset=job.preset.with_schedule(**changes))
    state = training.train(job, examples, out, validation=validation, resume=resume, device=device)
    warn(f"The model is in {out}")
    best = state.best_record
    if not best["step"]:
        warn("Training did not raise the validation F1, so the model has its starting weights")
    print(
        f"validation F1 {best['f1']:.2f} and exact match {best['exact_match']:.2f} "
        f"at epoch {best['epoch']:.3g}, which was kept; F1 was {state.history[0]['f1']:.2f} before"
    )
