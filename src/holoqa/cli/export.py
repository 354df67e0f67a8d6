"""``holoqa export``"""

from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.inputs import warn
from holoqa.cli.output import spare_inputs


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
    from holoqa.paper.corpus import read_corpus
    from holoqa.paper.lexicon import Lexicon
    from holoqa.text.annotators import load_annotator
    from holoqa.vectors.files import read_vectors

    spare_inputs(out, corpus, vectors)
    texts, tagger, table = read_corpus(corpus), load_annotator(annotator), read_vectors(vectors)
    lexicon = Lexicon.of(texts, tagger, table)
    n_written = lexicon.export(out, PAPER if formula == "paper" else CORRECTED, seed)
    warn(f"Wrote {n_written:,} vectors to {out}, from {table.name} and {tagger.identity}")
