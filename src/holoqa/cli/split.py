"""``holoqa split``"""

from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.inputs import labelled_examples, warn
from holoqa.errors import HoloQAError


@click.command()
@options.data
@click.option(
    "--train",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="A new JSON Lines file to train on.",
)
@click.option(
    "--test",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="A new one for the held-out part.",
)
@click.option("--share", type=click.FloatRange(0, 0.5), default=0.2, help="How much to hold out.")
def split(data: Path, train: Path, test: Path, share: float) -> None:
    """Set whole documents aside, to test a model on text that it has not seen."""
    from holoqa.datasets.holdout import split_off
    from holoqa.datasets.writing import write_examples
    from holoqa.storage import make_folder

    for path in (train, test):
        if path.exists():
            raise HoloQAError(f"{path} already exists; choose another name or delete it")
        if path.suffix.lower() != ".jsonl":
            raise HoloQAError(f"{path} will hold JSON Lines, so end its name in .jsonl")
        make_folder(path.parent)
    if train.resolve() == test.resolve():
        raise HoloQAError("--train and --test name the same file")
    examples = labelled_examples(data)
    parts = split_off(examples, share * len(examples))
    if not parts:
        raise HoloQAError(f"cannot hold out {share:.0%} of {len(examples):,} question(s)")
    if {one.title for one in parts[0] if one.title} & {one.title for one in parts[1]}:
        warn("There are too few documents to set whole ones aside, so both files draw on them")
    for path, part in zip((train, test), parts, strict=True):
        write_examples(path, part)
        n_documents = len({example.title or example.context for example in part})
        print(f"{path}: {len(part):,} questions on {n_documents:,} document(s)")
