"""Answer-sentence selection, seeing each sentence only as one vector."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.arrays import Floats, Ints
from holoqa.errors import HoloQAError
from holoqa.hrr import CORRECTED
from holoqa.paper.lexicon import SLOTS, draw_codebook
from holoqa.paper.records import Record, Run, Task
from holoqa.paper.sentence_vectors import superpose, superpose_in_order
from holoqa.paper.study import Study
from holoqa.progress import track
from holoqa.text.sentences import sentence_spans
from holoqa.text.tokens import slot_columns
from holoqa.training.data import PreparedDataset

_EPOCHS = {"short": 2, "full": 4}
_BATCH, _RATE, _WIDTH = 128, 0.002, 128
_CHUNK = 48  # texts encoded at a time, so that their tokens stay in the processor's cache


@dataclass(frozen=True)
class Selection:
    """Questions whose passage has several sentences, one of which holds the answer's start.

    :param texts: Every sentence's and question's stretch of the prepared tokens, ``(n_texts, 2)``.
    :param questions: The text that is each question, ``(n_questions,)``.
    :param firsts: The text that is its passage's first sentence; the others follow it.
    :param counts: How many sentences its passage has.
    :param answers: Which of them is right, from 0.
    """

    texts: Ints
    questions: Ints
    firsts: Ints
    counts: Ints
    answers: Ints

    @classmethod
    def of(cls, data: PreparedDataset) -> Self:
        """Split the passages of ``data`` into sentences."""
        texts: list[tuple[int, int]] = []
        passages: dict[int, tuple[int, Ints]] = {}
        rows = []
        for index, passage in enumerate(data.passages.tolist()):
            if passage not in passages:
                starts = _sentence_starts(data, index)
                passages[passage] = len(texts), starts
                cuts = np.r_[data.bounds[passage] + starts, data.bounds[passage + 1]]
                texts += pairwise(cuts)
            first, starts = passages[passage]
            if len(starts) > 1:
                answer = starts.searchsorted(data.spans[index, 0], "right") - 1
                rows.append((len(texts), first, len(starts), answer))
                question = data.questions[index, 0]
                texts.append((data.bounds[question], data.bounds[question + 1]))
        if not rows:
            raise HoloQAError("choosing a sentence needs passages with more than one")
        return cls(np.array(texts), *np.array(rows).T)


def _sentence_starts(data: PreparedDataset, example: int) -> Ints:
    """Return the first token of each sentence in an example's passage."""
    passage = data.passages[example]
    token_starts = data.offsets[data.bounds[passage] : data.bounds[passage + 1], 0]
    spans = sentence_spans(data.examples[example].context)
    starts = token_starts.searchsorted([start for start, _ in spans])
    return np.union1d([0], starts[starts < len(token_starts)])


class Selector(nn.Module):
    """Scores a sentence against a question, with no recurrence and no attention."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.project = nn.Linear(dim, dim)
        nn.init.eye_(self.project.weight)  # so that training starts from the plain cosine
        nn.init.zeros_(self.project.bias)
        self.judge = nn.Sequential(nn.Linear(2 * dim, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, vectors: Tensor, selection: Selection, rows: Ints) -> Tensor:
        """Return ``(n_rows, n_sentences)`` scores, from every text's vector, ``(n_texts, dim)``."""
        counts = selection.counts[rows]
        row, place = np.nonzero(np.arange(counts.max()) < counts[:, None])
        question = self._embed(vectors[selection.questions[rows]])
        sentence = self._embed(vectors[selection.firsts[rows][row] + place])
        pairs = torch.from_numpy(row), torch.from_numpy(place)
        question = question[pairs[0]]
        product = question * sentence
        judged = self.judge(torch.cat([product, (question - sentence).abs()], dim=-1)).flatten()
        scores = vectors.new_full((len(rows), int(counts.max())), -math.inf)
        scores[pairs] = judged + product.sum(-1) * vectors.shape[1] ** -0.5
        return scores

    def _embed(self, vectors: Tensor) -> Tensor:
        dim = vectors.shape[1]
        return nn.functional.layer_norm(self.project(vectors * dim**0.5), (dim,))


def task(study: Study, run: Run) -> Task:
    """Train the selector on one kind of sentence vector, and rank the dev sentences."""
    epochs = study.epochs or _EPOCHS[study.budget]
    own = {"batch_size": _BATCH, "rate": _RATE, "width": _WIDTH}
    return Task(study.used | {"epochs": epochs}, own, lambda: _run(study, run, epochs))


def _run(study: Study, run: Run, epochs: float) -> Record:
    device = study.hardware.device
    training, dev = Selection.of(study.training), Selection.of(study.dev)
    torch.manual_seed(run.seed)
    selector = Selector(study.vectors.dim).to(device)
    vectors = torch.from_numpy(_encode(study, run, study.training, training.texts)).to(device)
    _fit(selector, vectors, training, epochs, run.seed)

    vectors = torch.from_numpy(_encode(study, run, study.dev, dev.texts)).to(device)
    ranks, choices = [], []
    with torch.no_grad():
        for rows in _batches(np.arange(len(dev.answers))):
            order = selector(vectors, dev, rows).argsort(descending=True).cpu().numpy()
            ranks += (1 + (order == dev.answers[rows, None]).argmax(axis=1)).tolist()
            choices += order[:, 0].tolist()
    return {
        "predictions": choices,
        "scores": {"accuracy": [int(r == 1) for r in ranks], "mrr": [1 / r for r in ranks]},
        "details": {
            "questions": len(ranks),
            "chance": 100 * np.mean(1 / dev.counts),
            "first_sentence": 100 * np.mean(dev.answers == 0),
        },
    }


def _encode(study: Study, run: Run, data: PreparedDataset, texts: Ints) -> Floats:
    """Turn ``(n_texts, 2)`` stretches of tokens into ``(n_texts, dim)`` vectors."""
    labels = study.annotator.labels
    codebook = draw_codebook(CORRECTED, labels, study.vectors, run.seed)
    tags = data.tags[:, slot_columns(labels, SLOTS)]
    combine = superpose_in_order if run.name == "ordered" else superpose
    encoded = np.empty((len(texts), study.vectors.dim), np.float32)
    for first in track(range(0, len(texts), _CHUNK), "Encoding"):
        chunk = texts[first : first + _CHUNK]
        places = np.concatenate([np.arange(low, high) for low, high in chunk])
        tokens = study.vectors.matrix[data.words[places]]
        if run.name != "average":
            tokens = codebook.compose(tokens, tags[places])
        encoded[first : first + _CHUNK] = combine(tokens, chunk[:, 1] - chunk[:, 0])
    return encoded


def _fit(selector: Selector, vectors: Tensor, data: Selection, epochs: float, seed: int) -> None:
    generator, n_questions = np.random.default_rng(seed), len(data.answers)
    order = np.concatenate([generator.permutation(n_questions) for _ in range(math.ceil(epochs))])
    batches = _batches(order[: math.ceil(epochs * n_questions)])
    optimiser = torch.optim.Adam(selector.parameters(), _RATE, fused=True)
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for rows in track(batches, "Training"):
        answers = torch.from_numpy(data.answers[rows]).to(vectors.device)
        nn.functional.cross_entropy(selector(vectors, data, rows), answers).backward()
        optimiser.step()
        optimiser.zero_grad()
        decay.step()


def _batches(rows: Ints) -> list[Ints]:
    return np.array_split(rows, math.ceil(len(rows) / _BATCH))
