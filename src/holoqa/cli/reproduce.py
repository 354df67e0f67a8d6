"""``holoqa reproduce``"""

from pathlib import Path
from typing import Literal

import click

from holoqa.cli import options
from holoqa.cli.inputs import labelled_examples, warn


@click.command()
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    metavar="DIR",
    help="The folder for runs and the report.",
)
@click.option(
    "--budget",
    type=click.Choice(["short", "full"]),
    default="short",
    help="Hours on a CPU, or the paper's 40 epochs.",
)
@click.option(
    "--only",
    multiple=True,
    help="arms, ablations, sentences, timing or report; or one system or run, such as "
    "ablations/dep or arms/paper-1013. Repeatable.",
)
@click.option(
    "--seeds", type=click.IntRange(1), help="Runs of each system; 1 of an arm, 2 of others."
)
@click.option("--data", type=options.PATH, help="Training questions; SQuAD 1.1's.")
@click.option("--dev", type=options.PATH, help="Questions to report on; SQuAD 1.1's.")
@click.option("--vectors", help="A file, a spaCy pipeline or 'bundled'; GloVe if downloaded.")
@click.option("--annotator", help="A spaCy pipeline or 'builtin'; spaCy's English if installed.")
@click.option(
    "--case",
    type=click.Choice(["cased", "lower"]),
    default="cased",
    help="Look words up as written, or in lower case.",
)
@click.option("--epochs", type=float, help="Replaces the budget's epochs.")
@options.device
def reproduce(
    out: Path,
    budget: Literal["short", "full"],
    only: tuple[str, ...],
    seeds: int | None,
    data: Path | None,
    dev: Path | None,
    vectors: str | None,
    annotator: str | None,
    case: str,
    epochs: float | None,
    device: str | None,
) -> None:
    """Run the paper's experiments, going on from whatever DIR holds, and print the tables."""
    from holoqa.datasets.downloads import download
    from holoqa.paper.experiments.run import choose_runs, complete
    from holoqa.paper.experiments.study import Study
    from holoqa.paper.materials import closest_annotator, closest_vectors, lower_cased
    from holoqa.paper.report import write_report
    from holoqa.text.annotators import load_annotator
    from holoqa.training.hardware import Hardware
    from holoqa.vectors.files import read_vectors

    names = " ".join(only).replace(",", " ").split()
    if runs := choose_runs(names, seeds):
        hardware, table = Hardware.find(device), read_vectors(vectors or closest_vectors())
        study = Study(
            out=out,
            budget=budget,
            examples=labelled_examples(data or download("squad") / "train-v1.1.json"),
            dev_examples=labelled_examples(dev or download("squad") / "dev-v1.1.json"),
            annotator=load_annotator(annotator or closest_annotator()),
            vectors=lower_cased(table) if case == "lower" else table,
            hardware=hardware,
            epochs=epochs,
        )
        complete(study, runs, retime="timing" in names)
    report = write_report(out)
    print(report.markdown(budget))
    warn(f"The report is {report.path}")
