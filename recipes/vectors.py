"""Build the bundled vector table from a spaCy pipeline's vectors."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import typer

from holoqa.datasets.files import read_dataset
from holoqa.text.tokeniser import tokenise
from holoqa.vectors.files import read_spacy_vectors
from holoqa.vectors.table import PADDING, UNKNOWN, QuantisedMatrix, WordVectors


def main(data: Path, pipeline: str, out: Path, n_words: int = 125_000) -> None:
    """Keep the training set's words, commonest first, then the pipeline's commonest others."""
    source = read_spacy_vectors(pipeline)
    examples = read_dataset(data).examples
    texts = dict.fromkeys(text for one in examples for text in (one.context, one.question))
    counts = Counter(word.lower() for text in texts for word in tokenise(text)[0])
    rows: dict[str, int] = {}
    for word in [word for word, _ in counts.most_common()] + list(source.words):
        row, (first, *others) = source.rows([word])[0], tokenise(word)[0] or [""]
        if row != UNKNOWN and first and not others and source.matrix[row].any():
            rows.setdefault(first.lower(), row)
    rows = dict(islice(rows.items(), n_words))
    exact = source.matrix[[PADDING, UNKNOWN, *rows.values()]]
    table = WordVectors(
        f"{source.name}, 4-bit", list(rows), QuantisedMatrix.fit(exact), cased=False
    )
    table.save(out)
    exact, rounded = exact[2:], table.matrix[2:]
    cosines = (
        (exact * rounded).sum(1) / np.linalg.norm(exact, axis=1) / np.linalg.norm(rounded, axis=1)
    )
    print(f"{len(rows):,} words; cosine with the original, 1st and 50th percentile:")
    print(np.percentile(cosines, [1, 50]))


if __name__ == "__main__":
    typer.run(main)
