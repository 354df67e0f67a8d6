"""The built-in annotators: the plain tokeniser, and a small tagger distilled from spaCy."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from holoqa.runtime import Graph
from holoqa.storage import replacing
from holoqa.text.spelling import SHAPES, shapes, spell
from holoqa.text.stems import stem_numbers
from holoqa.text.tokeniser import plain, tokenise
from holoqa.text.tokens import Tokens
from holoqa.vectors.table import Lookup, bundled_vectors

NAME = "builtin"
QUICK = "builtin-quick"
TAGGERS = {NAME: "tagger.onnx", QUICK: "quick-tagger.onnx"}
"""Each tagger's file. The quick one has no LSTM, and sees only the tokens nearby.

Checkpoints name a tagger by its hash, so a better one needs a new name.
"""
_CHUNK = 2048  # tokens tagged at a time, which bounds memory


class BuiltinAnnotator:
    """Tags, entity types and dependency labels without spaCy. Stems stand in for lemmas.

    :param name: One of ``TAGGERS``.
    :param folder: Where that tagger is stored.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._tagger = Graph((folder / TAGGERS[name]).read_bytes())
        self._vectors = bundled_vectors()
        self.identity = f"{name} {hashlib.sha256(self._tagger.content).hexdigest()[:12]}"
        self.labels = {**json.loads(self._tagger.metadata["labels"]), "shape": SHAPES}

    def annotate(self, texts: Iterable[str]) -> Iterator[Tokens]:
        """Yield each text's tokens."""
        for text in texts:
            words, starts, ends = tokenise(text)
            lowered = list(map(str.lower, words))
            rows = self._vectors.rows(words, lowered)
            characters = spell(plain(text), starts, ends)
            tags = np.empty((len(words), len(self.labels)), np.int64)
            tags[:, -1] = shapes(characters)
            vectors = None
            for first in range(0, len(words), _CHUNK):
                chunk = slice(first, first + _CHUNK)
                vectors = self._vectors.matrix[rows[chunk]]
                inputs = {"vectors": vectors, "characters": characters[:, chunk]}
                tags[chunk, :-1] = self._tagger(inputs)[0]
            lookup = Lookup(self._vectors, rows, vectors if len(words) <= _CHUNK else None)
            yield Tokens(words, lowered, stem_numbers(lowered, rows), starts, ends, tags, lookup)

    def save(self, folder: Path) -> str:
        """Copy the tagger, so that a model keeps it when a later release bundles another."""
        with replacing(folder / TAGGERS[self._name]) as path:
            path.write_bytes(self._tagger.content)
        return self._name
