"""What all the runs of one command share: data, vectors, annotator and hardware."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import holoqa
from holoqa.arrays import Ints
from holoqa.datasets.downloads import SOURCES
from holoqa.datasets.examples import Example, hold_out
from holoqa.datasets.metrics import score
from holoqa.errors import HoloQAError
from holoqa.paper.records import Record
from holoqa.progress import track
from holoqa.reading.predicting import predict
from holoqa.reading.reader import Reader
from holoqa.storage import cache_folder
from holoqa.text.annotators import NAME as BUILTIN
from holoqa.text.tokens import Annotator, slot_columns
from holoqa.training.data import PreparedDataset, prepare
from holoqa.training.distributed import Hardware
from holoqa.training.presets import Preset
from holoqa.vectors.table import WordVectors

# The first is the one that the paper's code asks for.
_PIPELINES = ("en_core_web_md", "en_core_web_lg", "en_core_web_sm", "en_core_web_trf")


@dataclass(frozen=True, kw_only=True)
class Study:
    """A reproduction on one budget. Data is prepared when it is first needed, and only once.

    :param examples: The training questions, some of which are held out to choose the best epoch.
    :param dev_examples: The questions that results are reported on; they choose nothing.
    :param epochs: Replaces the budget's number in every part.
    """

    out: Path
    budget: str
    examples: Sequence[Example]
    dev_examples: Sequence[Example]
    annotator: Annotator
    vectors: WordVectors
    hardware: Hardware
    epochs: float | None = None

    def __post_init__(self) -> None:
        if self.epochs is not None and not 0 < self.epochs < math.inf:
            raise HoloQAError(f"epochs must be above 0, not {self.epochs}")
        if not hold_out(self.examples)[1]:
            raise HoloQAError("there are too few training questions to hold some out")
        for example in (*self.examples, *self.dev_examples):
            if not example.references:
                raise HoloQAError(f"question {example.id} has no answer, which DrQA cannot give")

    @property
    def folder(self) -> Path:
        """Where this budget's runs are kept."""
        return self.out / self.budget

    @cached_property
    def used(self) -> Record:
        """What every result names."""
        return {
            "vectors": self.vectors.name,
            "annotator": self.annotator.identity,
            "training data": _identity(self.examples),
            "dev data": _identity(self.dev_examples),
        }

    @cached_property
    def training(self) -> PreparedDataset:
        """The questions that are trained on."""
        return prepare(hold_out(self.examples)[0], self.annotator, self.vectors)

    @cached_property
    def dev(self) -> PreparedDataset:
        """The questions that are reported on."""
        return prepare(self.dev_examples, self.annotator, self.vectors)

    @cached_property
    def tokens(self) -> tuple[Ints, Ints]:
        """Words ``(n_tokens,)`` and tags ``(n_tokens, n_slots)`` of every question and passage."""
        held_out = prepare(hold_out(self.examples)[1], self.annotator, self.vectors)
        words, tags = [], []
        for data in (self.training, held_out, self.dev):
            # Prepared data also holds a casual copy of each question, which is not in the corpus.
            lengths = np.diff(data.bounds)
            is_written = np.isin(np.arange(len(lengths)), [data.passages, data.questions[:, 0]])
            words.append(data.words[is_written.repeat(lengths)])
            tags.append(data.tags[is_written.repeat(lengths)])
        return np.concatenate(words), np.concatenate(tags)

    def distinct_tokens(self, slots: Sequence[str]) -> Ints:
        """Return the index in ``tokens`` of one of each combination of a word with ``slots``."""
        words, tags = self.tokens
        columns = [words, *tags[:, slot_columns(self.annotator.labels, slots)].T]
        codes = np.ravel_multi_index(columns, [int(column.max()) + 1 for column in columns])
        return np.unique(codes, return_index=True)[1]

    def train(
        self, preset: Preset, examples: Sequence[Example], out: Path, **options: Any
    ) -> Reader:
        """Train a reader with this study's annotator, vectors and device."""
        return holoqa.train(
            examples,
            out,
            preset=preset,
            annotator=self.annotator,
            vectors=self.vectors,
            device=str(self.hardware.device),
            **options,
        )

    def read_dev(self, reader: Reader) -> Record:
        """Return the dev predictions, and the scores on each that ``holoqa.evaluate`` averages."""
        found = predict(reader, self.dev_examples, min_score=0)
        answers = dict(track(found, "Answering", len(self.dev_examples)))
        each = [score([example], answers) for example in self.dev_examples]
        scores = {
            name: [getattr(one, name) / 100 for one in each] for name in ("f1", "exact_match")
        }
        return {"predictions": answers, "scores": scores}


def _identity(examples: Sequence[Example]) -> str:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(ascii(example).encode())
    return f"{len(examples):,} questions ({digest.hexdigest()[:12]})"


def closest_vectors() -> str:
    """Name the paper's GloVe file if it has been downloaded, or else the bundled vectors."""
    (file_name,) = SOURCES["glove"].checksums
    path = cache_folder() / "glove" / file_name
    return str(path) if path.is_file() else "bundled"


def closest_annotator() -> str:
    """Name an English spaCy pipeline if one is installed, or else the built-in annotator."""
    return next(filter(find_spec, _PIPELINES), BUILTIN)


def lower_cased(vectors: WordVectors) -> WordVectors:
    """Return ``vectors`` with every word looked up in lower case, under a name that says so."""
    if not vectors.cased:
        return vectors
    name = f"{vectors.name}, lower-cased look-up"
    return WordVectors(name, vectors.words, vectors.matrix, cased=False)
