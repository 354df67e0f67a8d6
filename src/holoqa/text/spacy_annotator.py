"""Annotation by a spaCy pipeline, as in the paper."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from holoqa.errors import HoloQAError
from holoqa.spacy_pipeline import describe, load_pipeline
from holoqa.text.spelling import SHAPES, shapes, spell
from holoqa.text.tokeniser import plain
from holoqa.text.tokens import Tokens

_COMPONENTS = {"pos": "tagger", "ent": "ner", "dep": "parser"}


class SpacyAnnotator:
    """Fine-grained tags, entity types and dependency labels from a spaCy pipeline.

    :param name: The pipeline's package name or folder.
    """

    def __init__(self, name: str) -> None:
        self._name = str(Path(name).resolve()) if Path(name).is_dir() else name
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
        return self._name

    def _readable(self, text: str) -> str:
        if len(text) > self._nlp.max_length:
            raise HoloQAError(f"spaCy reads at most {self._nlp.max_length:,} characters at a time")
        # A lone surrogate stops spaCy; its stand-in is one character too, so offsets hold.
        return text.encode(errors="replace").decode()
