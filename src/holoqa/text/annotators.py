"""The annotators: the plain tokeniser with a tagger distilled from spaCy, or spaCy itself."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from holoqa.errors import HoloQAError
from holoqa.runtime import Graph
from holoqa.spacy_pipeline import describe, load_pipeline
from holoqa.storage import replacing
from holoqa.text.features import SHAPES, shapes, spell, stem_numbers
from holoqa.text.tokeniser import plain, tokenise
from holoqa.text.tokens import Annotator, Tokens
from holoqa.vectors.table import BUNDLED, Lookup, bundled_vectors

NAME = "builtin"
QUICK = "builtin-quick"
TAGGERS = {NAME: "tagger.onnx", QUICK: "quick-tagger.onnx"}
"""Each tagger's file. The quick one has no LSTM, and sees only the tokens nearby.

Checkpoints name a tagger by its hash, so a better one needs a new name.
"""
_CHUNK = 2048  # tokens tagged at a time, which bounds memory

_COMPONENTS = {"pos": "tagger", "ent": "ner", "dep": "parser"}


def load_annotator(name: str = NAME, folder: Path = BUNDLED) -> Annotator:
    """Load a built-in annotator from a model's ``folder``, or the spaCy pipeline ``name``."""
    return BuiltinAnnotator(name, folder) if name in TAGGERS else SpacyAnnotator(name)


class BuiltinAnnotator:
    """Tags, entity types and dependency labels without spaCy. Stems stand in for lemmas.

    :param name: One of ``TAGGERS``.
    :param folder: Where that tagger is stored.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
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
        with replacing(folder / TAGGERS[self.name]) as path:
            path.write_bytes(self._tagger.content)
        return self.name


class SpacyAnnotator:
    """Fine-grained tags, entity types and dependency labels from a spaCy pipeline.

    :param name: The pipeline's package name or folder.
    """

    def __init__(self, name: str) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._nlp = load_pipeline(name)
        known = self._nlp.pipe_labels
        self.identity = describe(self._nlp)
        self.labels = {slot: ("", *known.get(part, ())) for slot, part in _COMPONENTS.items()}
        self._indices = [
            {name: i for i, name in enumerate(names)} for names in self.labels.values()
        ]
        self.labels["shape"] = SHAPES

    def annotate(self, texts: Iterable[str]) -> Iterator[Tokens]:
        """Yield each text's tokens, without those that are only white space."""
        pos, ent, dep = self._indices
        for doc in self._nlp.pipe(map(self._readable, texts), batch_size=64):
            kept = [token for token in doc if not token.is_space]
            starts = np.array([token.idx for token in kept], np.int64)
            ends = starts + np.array([len(token) for token in kept], np.int64)
            columns = (
                [pos.get(token.tag_, 0) for token in kept],
                [ent.get(token.ent_type_, 0) for token in kept],
                [dep.get(token.dep_, 0) for token in kept],
                shapes(spell(plain(doc.text), starts, ends)),
            )
            yield Tokens(
                words=[token.text for token in kept],
                lowered=[token.lower_ for token in kept],
                lemmas=[token.lemma_ or token.lower_ for token in kept],
                starts=starts,
                ends=ends,
                tags=np.array(columns, np.int64).T,
            )

    def save(self, folder: Path) -> str:
        """The pipeline stays where it is; a model only records how to find it."""
        return self.name

    def _readable(self, text: str) -> str:
        if len(text) > self._nlp.max_length:
            raise HoloQAError(f"spaCy reads at most {self._nlp.max_length:,} characters at a time")
        # A lone surrogate stops spaCy; its stand-in is one character too, so offsets hold.
        return text.encode(errors="replace").decode()
