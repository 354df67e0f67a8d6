"""``holoqa reproduce``"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from holoqa.cli.inputs import labelled_examples, warn


def reproduce(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for runs and the report.")],
    budget: Annotated[
        Literal["short", "full"], typer.Option(help="Hours on a CPU, or the paper's 40 epochs.")
    ] = "short",
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="arms, ablations, sentences, timing or report; or one system or run, such as "
            "ablations/dep or arms/paper-1013. Repeatable."
        ),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(help="Runs of each system; 1 of an arm, 2 of others.", min=1)
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Training questions; SQuAD 1.1's.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Questions to report on; SQuAD 1.1's.")] = None,
    vectors: Annotated[
        str | None, typer.Option(help="A file, a spaCy pipeline or 'bundled'; GloVe if downloaded.")
    ] = None,
    annotator: Annotated[
        str | None,
        typer.Option(help="A spaCy pipeline or 'builtin'; spaCy's English if installed."),
    ] = None,
    case: Annotated[
        Literal["cased", "lower"], typer.Option(help="Look words up as written, or in lower case.")
    ] = "cased",
    epochs: Annotated[float | None, typer.Option(help="Replaces the budget's epochs.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu or cuda; CUDA if there is one.")] = None,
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

    names = " ".join(only or []).replace(",", " ").split()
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
