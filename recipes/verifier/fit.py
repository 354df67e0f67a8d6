"""Train the verifier on the excerpts, from a re-ranker or from a verifier that is to be pruned."""

import json
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from safetensors.numpy import load_file, save_file
from safetensors.torch import load_file as load_tensors
from safetensors.torch import save_file as save_tensors
from torch import Tensor

from holoqa.nn.networks import as_tensors
from holoqa.nn.transformer import VerifierNetwork
from holoqa.reading.encoding import N_POSITIONS, OWN_SLOTS, SLOTS, encode
from holoqa.text.tokeniser import tokenise
from holoqa.text.wordpieces import WordPieces
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.distributed import Hardware
from holoqa.training.excerpts import ExcerptDataset, ExcerptSampler, Target, VerifierLoss
from holoqa.training.presets import Schedule
from holoqa.training.trainer import Trainer

SLOT_SIZES = {"pos": 51, "ent": 19, "shape": 17, **OWN_SLOTS}
MIN_SPAN_WEIGHT = 0.25  # a doubtful question still teaches what to answer if one must
_NAMES = {
    "pieces": "bert.embeddings.word_embeddings",
    "positions": "bert.embeddings.position_embeddings",
    "sides": "bert.embeddings.token_type_embeddings",
    "input_norm": "bert.embeddings.LayerNorm",
    "pool": "bert.pooler.dense",
    "relevance": "classifier",
}
_LAYER_NAMES = {
    "project": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "merge": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
app = typer.Typer()
torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles anew for every length


def read_reranker(folder: Path) -> dict[str, Tensor]:
    """Return a BERT cross-encoder's weights under the verifier's names."""
    theirs = load_tensors(folder / "model.safetensors")
    names = {ours: [name] for ours, name in _NAMES.items()}
    for layer in range(json.loads((folder / "config.json").read_text())["num_hidden_layers"]):
        for ours, parts in _LAYER_NAMES.items():
            names[f"layers.{layer}.{ours}"] = [f"bert.encoder.layer.{layer}.{p}" for p in parts]
    state = {
        f"{ours}.{kind}": torch.cat([theirs[f"{part}.{kind}"] for part in parts])
        for ours, parts in names.items()
        for kind in ("weight", "bias")
        if f"{parts[0]}.{kind}" in theirs
    }
    return state | {"positions.weight": state["positions.weight"][:N_POSITIONS]}


def read_vocabulary(folder: Path) -> list[str]:
    """Return a BERT model's word pieces in order."""
    return (folder / "vocab.txt").read_text("utf-8").split("\n")[:-1]


def _encode(vocabulary: list[str], lines: Sequence[str]) -> dict[str, ExcerptDataset]:
    """Encode some passages' excerpts: for training, or by group if they are held out."""
    pieces, pairs = WordPieces(vocabulary), defaultdict(list)
    for source, held_out, text, tags, excerpts in map(json.loads, lines):
        words, tags = [word.lower() for word in tokenise(text)[0]], np.array(tags)
        for group, question, question_tags, chosen, (first, last, label), chance, spans in excerpts:
            beliefs = [label * (first <= token <= last) for token in chosen]
            encoding = encode(
                pieces,
                [word.lower() for word in tokenise(question)[0]],
                np.array(question_tags),
                [words[token] for token in chosen],
                np.column_stack([tags[chosen], beliefs]),
            )
            weight = max(chance, MIN_SPAN_WEIGHT)
            target = Target([(first, last, weight * share) for first, last, share in spans], chance)
            name = f"{source} {group}" if group == "written" else group
            pairs[name if held_out else "train"].append((encoding, target))
    return {name: ExcerptDataset.of(some) for name, some in pairs.items()}


@app.command()
def prepare(excerpts: Path, reranker: Path, out: Path) -> None:
    """Encode EXCERPTS into the folder OUT, with the relevance that RERANKER gives each."""
    vocabulary = read_vocabulary(reranker)
    parts = defaultdict(list)
    with ProcessPoolExecutor() as pool, excerpts.open() as lines:
        for encoded in pool.map(partial(_encode, vocabulary), batched(lines, 500)):  # noqa: B911
            for name, part in encoded.items():
                parts[name].append(part)
    network = VerifierNetwork.of(read_reranker(reranker), SLOT_SIZES)
    out.mkdir(parents=True)
    for name, some in parts.items():
        data = ExcerptDataset.joined(some).ranked_by(network, Hardware.find())
        save_file(vars(data), out / f"{name}.safetensors")
        print(f"{name}: {len(data):,} excerpts of {data.lengths.mean():.1f} pieces")


def prune(network: VerifierNetwork, data: ExcerptDataset, inner_width: int) -> dict[str, Tensor]:
    """Keep each layer's units whose removal would change the loss most, to first order."""
    hardware, generator = Hardware.find(), np.random.default_rng(0)
    network.to(hardware.device).eval()
    worth = [0] * len(network.layers)
    for _ in range(100 if hardware.device.type == "cuda" else 10):
        batch = as_tensors(data.batch(generator.choice(len(data), 64)), hardware.device)
        network.zero_grad()
        VerifierLoss()(network(batch.inputs), batch, 0).backward()
        for index, layer in enumerate(network.layers):
            worth[index] += (
                (layer.contract.weight * layer.contract.weight.grad).sum(0).detach().abs()
            )
    state = network.state_dict()
    for index, scores in enumerate(worth):
        kept = scores.topk(inner_width).indices
        for name, axis in (("expand.weight", 0), ("expand.bias", 0), ("contract.weight", 1)):
            state[f"layers.{index}.{name}"] = state[f"layers.{index}.{name}"].index_select(
                axis, kept
            )
    return state


@app.command()
def train(
    prepared: Path,
    start: Path,
    out: Path,
    epochs: float = 3,
    optimiser: str = "adamw",
    rate: float = 0.0003,
    batch_size: int = 512,
    dropout: float = 0.05,
    inner_width: int | None = None,
    without: Annotated[list[str] | None, typer.Option(help="A slot to leave empty.")] = None,
) -> None:
    """Train into OUT, or go on there. START is the re-ranker's folder, or an earlier OUT."""
    torch.manual_seed(0)
    sets = {path.stem: ExcerptDataset(**load_file(path)) for path in sorted(prepared.iterdir())}
    kept = np.array([True, *(slot not in (without or ()) for slot in SLOTS)])
    sets = {name: replace(data, labels=data.labels * kept) for name, data in sets.items()}
    data, hardware, trained = sets.pop("train"), Hardware.find(), start / "verifier.safetensors"
    state = load_tensors(trained) if trained.exists() else read_reranker(start)
    if inner_width:
        state = prune(VerifierNetwork.of(state, SLOT_SIZES), data, inner_width)
    network = VerifierNetwork.of(state, SLOT_SIZES, dropout)

    def validate() -> dict[str, float]:
        scores = {name: one.scores(network, hardware) for name, one in sets.items()}
        means = {
            key: np.mean([one[key] for one in scores.values()]) for key in ("f1", "exact_match")
        }
        return means | {name: round(one["f1"], 2) for name, one in scores.items()}

    schedule = Schedule(
        epochs=epochs,
        batch_size=batch_size,
        optimiser=optimiser,
        rate=rate,
        weight_decay=0.02,
        warmup_steps=200,
        decay_share=0.85,
        max_gradient_norm=1,
    )
    trainer = Trainer(
        network, {"all": VerifierLoss()}, ExcerptSampler(data, schedule), schedule, hardware
    )
    out.mkdir(parents=True, exist_ok=True)
    run = Checkpoint.find(out, trainer.group)
    trainer.fit(validate, run, out)
    save_tensors(network.state_dict(), out / "verifier.safetensors")
    print(out.name, run.history[-1])


if __name__ == "__main__":
    app()
