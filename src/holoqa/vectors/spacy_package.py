"""Word vectors from a spaCy pipeline."""

import numpy as np

from holoqa.errors import HoloQAError
from holoqa.spacy_pipeline import describe, load_pipeline
from holoqa.vectors.table import WordVectors


def read_spacy_vectors(name: str) -> WordVectors:
    """Read the vectors of a pipeline, given by package name or folder, in its own word order."""
    nlp = load_pipeline(name)
    table = nlp.vocab.vectors
    rows = {nlp.vocab.strings[key]: row for key, row in table.key2row.items()}
    if not rows:
        raise HoloQAError(f"the spaCy pipeline {name} has no word vectors")
    # A word that only repeats its lower-case form's row is found through that form.
    rows = {
        word: row
        for word, row in rows.items()
        if word == word.lower() or rows.get(word.lower()) != row
    }
    return WordVectors.of(describe(nlp), list(rows), np.asarray(table.data)[list(rows.values())])
