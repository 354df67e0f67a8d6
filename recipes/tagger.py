"""Train a built-in tagger on spaCy's labels, and export it."""

import json
import random
import zlib
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from holoqa.nn.export import export_graph
from holoqa.nn.layers import BiLSTM, Mask, with_neighbours
from holoqa.progress import track
from holoqa.text.annotators import NAME, QUICK, TAGGERS, BuiltinAnnotator
from holoqa.text.features import N_CHARACTERS, N_POSITIONS, spell
from holoqa.text.tokeniser import plain, tokenise
from holoqa.training.distributed import Hardware
from holoqa.training.optimisers import Muon
from holoqa.vectors.table import UNKNOWN, bundled_vectors

LSTM_WIDTH, CHARACTER_WIDTH = 64, 16
BATCH_TOKENS = 3000
LOSS_WEIGHTS = (1.0, 1.5, 0.3)  # tag, entity, dependency
IGNORED = -100


class Recurrent(nn.Module):
    """Context from one BiLSTM."""

    width = 96

    def __init__(self) -> None:
        super().__init__()
        self.lstm = BiLSTM(self.width, LSTM_WIDTH)
        self.mix = nn.Linear(self.width + LSTM_WIDTH, self.width)

    def forward(self, words: Tensor, mask: Mask) -> Tensor:
        return self.mix(torch.cat([words, self.lstm(words, mask)], dim=-1)).relu()


class Nearby(nn.Module):
    """Context from two convolutions, which reach two tokens to either side."""

    width = 64

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(3 * self.width, self.width) for _ in range(2))

    def forward(self, states: Tensor, mask: Mask) -> Tensor:
        for layer in self.layers:
            states = states + layer(with_neighbours(states, mask)).relu()
        return states


class Tagger(nn.Module):
    """A word's vector and outer characters, their context, and a classifier for each slot."""

    def __init__(self, dim: int, n_labels: list[int], context: type[Recurrent | Nearby]) -> None:
        super().__init__()
        self.n_labels = n_labels
        self.project = nn.Linear(dim, context.width)
        self.characters = nn.Embedding(N_POSITIONS * N_CHARACTERS, CHARACTER_WIDTH)
        self.project_spelling = nn.Linear(N_POSITIONS * CHARACTER_WIDTH, context.width, bias=False)
        nn.init.normal_(self.characters.weight, std=0.3)
        self.context = context()
        self.classify = nn.Linear(context.width, sum(n_labels))

    def logits(self, vectors: Tensor, characters: Tensor, mask: Mask) -> tuple[Tensor, ...]:
        """Score the labels of ``(batch, length, dim)`` vectors spelled ``(batch, length, 5)``."""
        spelling = self.characters(characters + N_CHARACTERS * torch.arange(N_POSITIONS))
        spelling = spelling.view(int(vectors.shape[0]), -1, N_POSITIONS * CHARACTER_WIDTH)
        words = self.project(vectors) + self.project_spelling(spelling)
        return self.classify(self.context(words, mask)).split(self.n_labels, dim=-1)

    def forward(self, vectors: Tensor, characters: Tensor) -> Tensor:
        """Tag one text: ``(length, dim)`` and ``(5, length)`` to ``(length, n_slots)``."""
        logits = self.logits(vectors[None], characters.T[None], None)
        tags = torch.cat([scores.argmax(-1, keepdim=True) for scores in logits], dim=-1)
        return tags.view(-1, len(logits))


def encode(text: str, tags: list[list[int]]) -> Tensor:
    """Return each token's word, characters and labels, ``(n_tokens, 1 + 5 + n_slots)``."""
    words, starts, ends = tokenise(text)
    rows = bundled_vectors().rows(words)
    return torch.from_numpy(np.c_[rows, spell(plain(text), starts, ends).T, tags])


def retype(tokens: Tensor, is_question: bool, generator: random.Random) -> Tensor:
    """Vary a text as people type it, keeping the labels that spaCy gave the careful version."""
    tokens = tokens.clone()
    characters = tokens[:, 1 : 1 + N_POSITIONS]
    draw = generator.random()
    if draw < (0.35 if is_question else 0.06):
        characters[(characters >= ord("A")) & (characters <= ord("Z"))] += 32
    elif draw > 0.98:
        characters[(characters >= ord("a")) & (characters <= ord("z"))] -= 32
    drop_mark = is_question and len(tokens) > 1 and characters[-1, 0] == ord("?")
    return tokens[:-1] if drop_mark and generator.random() < 0.3 else tokens


def batches(texts: list[tuple[Tensor, bool]], generator: random.Random) -> list[list[Tensor]]:
    typed = [retype(*text, generator) for text in generator.sample(texts, len(texts))]
    groups: list[list[Tensor]] = [[]]
    for tokens in sorted(typed, key=len):
        if len(tokens) * len(groups[-1]) > BATCH_TOKENS:
            groups.append([])
        groups[-1].append(tokens)
    return generator.sample(groups, len(groups))


def loss_of(tagger: Tagger, group: list[Tensor]) -> Tensor:
    padded = pad_sequence(group, batch_first=True, padding_value=IGNORED)
    words, characters, tags = padded.split([1, N_POSITIONS, len(LOSS_WEIGHTS)], dim=-1)
    mask, words = words[..., 0] != IGNORED, words[..., 0].clamp(min=0)
    # The table is in order of frequency, and unknown words behave like rare ones.
    words[torch.rand(words.shape) < torch.where(words > 10_000, 0.2, 0.005)] = UNKNOWN
    vectors = torch.from_numpy(bundled_vectors().matrix[words.numpy()])
    logits = tagger.logits(vectors, characters.clamp(min=0), mask)
    return sum(
        weight * nn.functional.cross_entropy(scores.flatten(0, 1), tags[..., slot].flatten())
        for slot, (weight, scores) in enumerate(zip(LOSS_WEIGHTS, logits, strict=True))
    )


def report_agreement(annotator: BuiltinAnnotator, rows: list[dict]) -> None:
    questions = [row for row in rows if row["text"].rstrip().endswith("?")]
    lower = [{**row, "text": plain(row["text"]).lower()} for row in questions]
    for name, part in {"all": rows, "questions": questions, "lower-case questions": lower}.items():
        ours = [tokens.tags[:, :3] for tokens in annotator.annotate(row["text"] for row in part)]
        theirs = [tags for row in part for tags in row["tags"]]
        print(name, "(tag, entity, dependency):", (np.concatenate(ours) == theirs).mean(0).round(4))


def main(labelled: Path, out: Path, quick: bool = False, epochs: int = 10) -> None:
    """Train on LABELLED, from label.py, and report agreement with spaCy on held-out articles."""
    data = json.loads(labelled.read_text())
    rows = [row for row in data["rows"] if row["tags"]]
    held_out = {row["title"] for row in rows if zlib.crc32(row["title"].encode()) % 30 == 0}
    texts = [
        (encode(row["text"], row["tags"]), len(row["tags"]) < 30)
        for row in rows
        if row["title"] not in held_out
    ]
    torch.manual_seed(0)
    generator, hardware = random.Random(0), Hardware.find("cpu")
    kind, context = (QUICK, Nearby) if quick else (NAME, Recurrent)
    n_labels = [len(names) for names in data["labels"].values()]
    tagger = Tagger(bundled_vectors().dim, n_labels, context)
    matrices = [p for name, p in tagger.named_parameters() if p.ndim == 2 and "char" not in name]
    others = [p for name, p in tagger.named_parameters() if p.ndim == 1 or "char" in name]
    optimisers = [Muon(matrices, lr=0, weight_decay=0.01), torch.optim.AdamW(others, fused=True)]
    for epoch in range(epochs):
        groups = batches(texts, generator)
        for step, group in enumerate(track(groups, f"Epoch {epoch + 1}")):
            with hardware.autocast():
                loss = loss_of(tagger, group)
            tagger.zero_grad()
            loss.backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = 0.004 * (
                    1 - (epoch + step / len(groups)) / epochs
                )
                with hardware.autocast():
                    optimiser.step()

    sample = {
        "vectors": np.zeros((7, bundled_vectors().dim), np.float32),
        "characters": np.zeros((N_POSITIONS, 7), np.int64),
    }
    axes = {"vectors": 0, "characters": 1}
    metadata = {"labels": json.dumps(data["labels"]), "teacher": data["teacher"]}
    (out / TAGGERS[kind]).write_bytes(export_graph(tagger, sample, axes, ["tags"], metadata))
    report_agreement(BuiltinAnnotator(kind, out), [row for row in rows if row["title"] in held_out])


if __name__ == "__main__":
    typer.run(main)
