"""``holoqa export``"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from holoqa.cli.inputs import warn
from holoqa.cli.output import spare_inputs


def export(
    corpus: Annotated[Path, typer.Argument(help="Questions or plain text.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The word2vec text file to write.")],
    formula: Annotated[
        Literal["corrected", "paper"], typer.Option(help="How tokens are compressed.")
    ] = "corrected",
    vectors: Annotated[
        str, typer.Option(help="A GloVe, word2vec or fastText file, or a spaCy pipeline.")
    ] = "bundled",
    annotator: Annotated[str, typer.Option(help="A spaCy pipeline's name or folder.")] = "builtin",
    seed: Annotated[int, typer.Option(help="Chooses the roles and fillers.", min=0)] = 0,
) -> None:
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
