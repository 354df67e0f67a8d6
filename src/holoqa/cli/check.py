"""``holoqa check``"""

from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.output import print_json, printable


@click.command()
@options.data
@options.json
def check(data: Path, json: bool) -> None:
    """Count a file's usable questions, and list those that are not."""
    from holoqa.datasets.files import read_dataset

    dataset = read_dataset(data)
    n_without_answer = sum(not example.references for example in dataset.examples)
    counts = {
        "questions": len(dataset.examples),
        "unanswerable": n_without_answer if dataset.labelled else 0,
        "repaired": dataset.n_repaired,
    }
    warnings = dataset.warnings + ["the file gives no answers"] * (not dataset.labelled)
    if json:
        print_json(
            counts | {"rejected": dataset.rejected} | ({"warnings": warnings} if warnings else {})
        )
        return
    for name, count in (counts | {"rejected": len(dataset.rejected)}).items():
        print(f"{name:<14}{count:>9,}")
    for rejection in dataset.rejected:
        print(printable(f"rejected {rejection}"))
    for warning in warnings:
        print(printable(f"warning: {warning}"))
