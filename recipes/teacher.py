"""Run a transformer over training questions once, and store what it makes of each token."""

import os
import random
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from questions import choose_questions
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from holoqa.datasets.examples import Example
from holoqa.runtime import Graph
from holoqa.storage import replacing
from holoqa.text.tokeniser import tokenise
from holoqa.training.distillation import STATE_SCALE, cache_teacher_outputs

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

        # Fitted once, so that questions added later get states in the same space.
        path = folder / "projection.npz"
        if not path.exists():
            with replacing(path) as temporary:
                np.savez(temporary, *self._fit_projection(sample))
        self._components, self._trends = np.load(path).values()

    def _fit_projection(self, sample: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
        """Return each layer's whitened principal components, and their trend over positions."""
        _, states, positions = zip(*map(self._read, sample), strict=True)
        waves = WAVES[np.concatenate(positions)]
        components, trends = [], []
        for layer in np.concatenate(states, axis=1):
            trend = np.linalg.lstsq(waves, layer, rcond=1e-3)[0]
            layer -= waves @ trend
            spread = layer.std(axis=0)
            variances, axes = np.linalg.eigh(np.cov(layer / spread, rowvar=False))
            whitening = (axes / np.sqrt(variances.clip(1e-9)))[:, ::-1][:, :N_COMPONENTS]
            components.append((whitening / spread[:, None]).astype("f"))
            trends.append(WAVES @ trend @ components[-1])
        return np.array(components), np.array(trends)

    def label(self, example: Example) -> tuple[np.ndarray, np.ndarray]:
        """Return logits, ``(n_tokens, 2)``, and states, ``(n_tokens, n_layers, n_components)``."""
        logits, states, positions = self._read(example)
        reduced = [
            layer @ components - trend[positions]
            for layer, components, trend in zip(states, self._components, self._trends, strict=True)
        ]
        return logits, np.rint(np.stack(reduced, axis=1) * STATE_SCALE).clip(-127, 127).astype("i1")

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
    """Label those of the reader's training questions that FOLDER lacks."""
    examples, _ = choose_questions(squad, squad_dev, natural_questions)
    folder.mkdir(parents=True, exist_ok=True)
    teacher = Teacher(folder, random.Random(0).sample(examples, min(300, len(examples))))
    cache_teacher_outputs(folder, examples, teacher.label, os.process_cpu_count())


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
        torch.onnx.export(
            Outputs().eval(),
            (torch.full((1, 9), 5),),
            temporary,
            input_names=["ids"],
            dynamic_shapes=({1: "length"},),
            external_data=False,
            verbose=False,
        )
        quantize_dynamic(temporary, temporary, ["MatMul"], per_channel=True)


if __name__ == "__main__":
    typer.run(main)
