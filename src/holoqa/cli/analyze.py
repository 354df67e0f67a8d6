"""``holoqa analyze``"""

from pathlib import Path
from typing import Annotated

import typer

from holoqa.cli.inputs import warn


def analyze(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The report's folder.")] = Path("report"),
    corpus: Annotated[
        Path | None,
        typer.Option(help="Questions or plain text; by default, the vectors' first words."),
    ] = None,
    vectors: Annotated[
        str, typer.Option(help="A GloVe, word2vec or fastText file, or a spaCy pipeline.")
    ] = "bundled",
    annotator: Annotated[str, typer.Option(help="A spaCy pipeline's name or folder.")] = "builtin",
    word: Annotated[
        list[str] | None, typer.Option(help="Map this word's neighbours too; repeatable.")
    ] = None,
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
    analysis = analyse(corpus, load_annotator(annotator), read_vectors(vectors), word or ())
    write_record(out / ANALYSIS_FILE, analysis)
    report = write_report(out)
    print(report.markdown("analysis"))
    warn(f"The report is {report.path}")
