"""Run a transformer over training questions once, and store what it makes of each token."""

import os
import random
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import typer
from numpy.lib.format import open_memmap
from questions import choose_questions
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from holoqa.datasets.examples import Example
from holoqa.progress import track
from holoqa.runtime import Graph
from holoqa.storage import replacing
from holoqa.text.tokeniser import tokenise
from holoqa.training.distillation import STATE_SCALE

NAME = "deepset/tinyroberta-squad2"
LAYERS, N_COMPONENTS = (2, 3, 4, 5), 96
MAX_PIECES = 512
# Slow waves over the positions. The reader cannot know a position, so it is not asked to.
WAVES = np.cos(np.pi * np.outer(np.arange(MAX_PIECES), np.arange(48)) / MAX_PIECES).astype("f")


class Teacher:
    """The transformer as int8 on ONNX Runtime, read at holoqa's tokens."""

    def __init__(self, folder: Path, sample: Sequence[Example]) -> None:
        path = folder / "teacher.onnx"
        if not path.exists():
            _export(path)
        self._graph = Graph(path.read_bytes())
        self._tokenizer = AutoTokenizer.from_pretrained(NAME).backend_tokenizer
        self._tokenizer.enable_truncation(MAX_PIECES, strategy="only_second")

        _, states, positions = zip(*map(self._read, sample), strict=True)
        waves = WAVES[np.concatenate(positions)]
        self._components, self._trends = [], []
        for layer in np.concatenate(states, axis=1):
            trend = np.linalg.lstsq(waves, layer, rcond=1e-3)[0]
            layer -= waves @ trend
            spread = layer.std(axis=0)
            variances, axes = np.linalg.eigh(np.cov(layer / spread, rowvar=False))
            whitening = (axes / np.sqrt(variances.clip(1e-9)))[:, ::-1][:, :N_COMPONENTS]
            self._components.append((whitening / spread[:, None]).astype("f"))
            self._trends.append(WAVES @ trend @ self._components[-1])

    def label(self, example: Example) -> tuple[np.ndarray, np.ndarray]:
        """Return logits, ``(n_tokens, 2)``, and states, ``(n_tokens, n_layers, n_components)``."""
        logits, states, positions = self._read(example)
        reduced = [
            layer @ components - trend[positions]
            for layer, components, trend in zip(states, self._components, self._trends, strict=True)
        ]
        return logits, np.rint(np.stack(reduced, axis=1) * STATE_SCALE).clip(-127, 127)

    def _read(self, example: Example) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the logits, layers and position of the question's tokens, then the context's."""
        pieces = self._tokenizer.encode(example.question, example.context)
        logits, states = self._graph({"ids": np.array([pieces.ids])})
        offsets, sides = np.array(pieces.offsets), np.array(pieces.sequence_ids)
        firsts, lasts, unread = [], [], []
        for side, text in enumerate((example.question, example.context)):
            own, (_, starts, ends) = np.flatnonzero(sides == side), tokenise(text)
            firsts.append(own.take(offsets[own, 1].searchsorted(starts, "right"), mode="clip"))
            lasts.append(own.take(offsets[own, 0].searchsorted(ends) - 1, mode="clip"))
            unread.append(starts >= offsets[own[-1], 1])
        first, last, is_unread = map(np.concatenate, (firsts, lasts, unread))
        logits = np.stack([logits[first, 0], logits[last, 1]], axis=1)
        logits[is_unread] = logits.min()
        return logits, (states[:, first] + states[:, last]) / 2, first


def main(squad: Path, squad_dev: Path, natural_questions: Path, folder: Path) -> None:
    """Label the reader's training questions into FOLDER, going on from where a run stopped."""
    examples, _ = choose_questions(squad, squad_dev, natural_questions)
    folder.mkdir(parents=True, exist_ok=True)
    lengths = [[len(tokenise(text)[0]) for text in (one.question, one.context)] for one in examples]
    bounds = np.cumsum([0, *map(sum, lengths)]).tolist()

    def stored(name: str, dtype: type, *shape: int) -> np.ndarray:
        path = folder / f"{name}.npy"
        return open_memmap(path, "r+" if path.exists() else "w+", dtype, shape)

    logits = stored("logits", np.float16, bounds[-1], 2)
    states = stored("states", np.int8, bounds[-1], len(LAYERS), N_COMPONENTS)
    done = stored("done", bool, len(examples))
    teacher = Teacher(folder, random.Random(0).sample(examples, min(300, len(examples))))

    def label(row: int) -> None:
        tokens = slice(*bounds[row : row + 2])
        logits[tokens], states[tokens] = teacher.label(examples[row])
        done[row] = True

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        rows = np.flatnonzero(~done)
        list(track(pool.map(label, rows), "Labelling", len(rows)))
    np.save(folder / "lengths.npy", lengths)  # last, since training takes it to mean "finished"


def _export(path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic  # after holoqa turns its telemetry off

    class Outputs(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModelForQuestionAnswering.from_pretrained(
                NAME, attn_implementation="eager"
            )

        def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            output = self.model(input_ids=ids, output_hidden_states=True)
            logits = torch.cat([output.start_logits, output.end_logits]).T
            return logits, torch.cat([output.hidden_states[layer] for layer in LAYERS])

    with replacing(path) as temporary, warnings.catch_warnings(action="ignore"):
        sample, axes = (torch.full((1, 9), 5),), {"ids": {1: "length"}}
        torch.onnx.export(
            Outputs().eval(),
            sample,
            temporary,
            input_names=["ids"],
            dynamic_axes=axes,
            dynamo=False,
        )
        quantize_dynamic(temporary, temporary, ["MatMul"], per_channel=True)


if __name__ == "__main__":
    typer.run(main)
