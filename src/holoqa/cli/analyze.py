"""``holoqa analyze``"""

from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.inputs import warn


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
    from holoqa.paper.analysis.run import analyse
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
