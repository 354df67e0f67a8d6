"""The commands for the paper: ``analyze``, ``reproduce`` and ``export``."""

from pathlib import Path
from typing import Literal

import click

from holoqa.cli import options
from holoqa.cli.terminal import labelled_examples, spare_inputs, warn
from holoqa.errors import needs_extra


@click.command()
@click.option(
    "--out", type=options.PATH, default="report", metavar="DIR", help="The report's folder."
)
@click.option(
    "--corpus",
    type=options.PATH,
    help="Questions or plain text; by default, the vectors' first words.",
)
@options.vectors
@options.annotator
@click.option("--word", multiple=True, help="Map this word's neighbours too; repeatable.")
def analyze(
    out: Path, corpus: Path | None, vectors: str, annotator: str, word: tuple[str, ...]
) -> None:
    """Measure what compression does to word vectors, as report.html and results.json."""
    from holoqa.paper.analysis import analyse
    from holoqa.paper.records import write_record
    from holoqa.paper.report import write_report
    from holoqa.paper.results import ANALYSIS_FILE
    from holoqa.storage import make_folder
    from holoqa.text.annotators import load_annotator
    from holoqa.vectors.files import read_vectors

    make_folder(out)
    analysis = analyse(corpus, load_annotator(annotator), read_vectors(vectors), word)
    write_record(out / ANALYSIS_FILE, analysis)
    report = write_report(out)
    print(report.markdown("analysis"))
    warn(f"The report is {report.path}")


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
    with needs_extra("train"):
        from holoqa.paper.experiments import choose_runs, complete
    from holoqa.datasets.downloads import download
    from holoqa.paper.report import write_report
    from holoqa.paper.study import Study, closest_annotator, closest_vectors, lower_cased
    from holoqa.text.annotators import load_annotator
    from holoqa.training.distributed import Hardware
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


@click.command()
@click.argument("corpus", type=options.PATH, help="Questions or plain text.")
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="The word2vec text file to write.",
)
@click.option(
    "--formula",
    type=click.Choice(["corrected", "paper"]),
    default="corrected",
    help="How tokens are compressed.",
)
@options.vectors
@options.annotator
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses the roles and fillers.")
def export(corpus: Path, out: Path, formula: str, vectors: str, annotator: str, seed: int) -> None:
    """Write a corpus's compressed tokens under the paper's keys, such as fishVB."""
    from holoqa.hrr import CORRECTED, PAPER
    from holoqa.paper.lexicon import Lexicon, read_corpus
    from holoqa.text.annotators import load_annotator
    from holoqa.vectors.files import read_vectors

    spare_inputs(out, corpus, vectors)
    texts, tagger, table = read_corpus(corpus), load_annotator(annotator), read_vectors(vectors)
    lexicon = Lexicon.of(texts, tagger, table)
    n_written = lexicon.export(out, PAPER if formula == "paper" else CORRECTED, seed)
    warn(f"Wrote {n_written:,} vectors to {out}, from {table.name} and {tagger.identity}")
