"""``holoqa train``"""

import os
from pathlib import Path
from typing import Any

import click

import holoqa
from holoqa.cli import options
from holoqa.cli.terminal import warn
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
    "base",
    type=options.NAME_OR_PATH,
    metavar="MODEL",
    help="Fine-tune 'bundled', 'fast' or a model's folder.",
)
@click.option("--resume", is_flag=True, help="Go on from DIR's checkpoint, with its settings.")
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
def train(data: Path, out: Path, dev: Path | None, slots: str | None, **options: Any) -> None:
    """Train a reader, or fine-tune one."""
    given = {name: value for name, value in options.items() if value is not None}
    if slots is not None:
        given["slots"] = tuple(dict.fromkeys(slots.replace(",", " ").split()))
    if "base" in given and given.keys() & {"preset", "vectors", "annotator", "slots"}:
        raise HoloQAError("--from keeps its model's preset, vectors, annotator and slots")
    holoqa.train(data, out, validation=dev, **given)
    if os.environ.get("RANK", "0") == "0":  # under torchrun, only the first process reports
        _report(out)


def _report(out: Path) -> None:
    from holoqa.reading.model import BOTH_STAGES, FAST
    from holoqa.training.checkpoint import Checkpoint

    state = Checkpoint.load(out.expanduser())
    best = state.best_record
    warn(f"The model is in {'./' * (str(out) in (BOTH_STAGES, FAST))}{out}")
    if best["f1"] is None:
        print("no estimate of F1, since no question was held out; the last weights were kept")
        return
    if both := state.both_stages:
        print(
            f"validation F1 {both['f1']:.2f} and exact match {both['exact_match']:.2f} "
            f"with both stages; F1 was {both['f1_before']:.2f} before"
        )
        return
    if not best["step"]:
        warn("Training did not raise the validation F1, so the model has its starting weights")
    print(
        f"validation F1 {best['f1']:.2f} and exact match {best['exact_match']:.2f} "
        f"at epoch {best['epoch']:.3g}, which was kept; F1 was {state.history[0]['f1']:.2f} before"
    )
