"""A model's folder."""

import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from safetensors.numpy import load_file

from holoqa.errors import HoloQAError
from holoqa.reading import config as config_file
from holoqa.reading.annotated import Annotated, Range
from holoqa.reading.batch import Batch
from holoqa.reading.calibration import Calibration
from holoqa.reading.config import ModelConfig, VerifierConfig
from holoqa.reading.spans import Reading, windows
from holoqa.reading.verifier import Verifier
from holoqa.runtime import Graph
from holoqa.storage import replacing
from holoqa.text.annotators import TAGGERS, load_annotator
from holoqa.text.tokens import Annotator
from holoqa.vectors.table import BUNDLED, WordVectors, bundled_vectors
from holoqa.vectors.table import FILE_NAME as VECTORS

GRAPH, WEIGHTS, VERIFIER, CARD = "reader.onnx", "weights.safetensors", "verifier.onnx", "README.md"
BOTH_STAGES, FAST = "bundled", "fast"
"""The names of the bundled model, and of its skimmer alone."""


@dataclass(frozen=True)
class Model:
    """A trained skimmer with its annotator and vectors, and the verifier if there is one."""

    folder: Path
    config: ModelConfig
    annotator: Annotator
    vectors: WordVectors
    graph: Graph
    verifier: Verifier | None = None

    @classmethod
    def load(cls, name: str | os.PathLike[str] | None = None) -> Self:
        """Load ``"bundled"``, which is the default, ``"fast"``, or the model in a folder."""
        is_bundled = name is None or name in (BOTH_STAGES, FAST)
        folder = BUNDLED if is_bundled else Path(os.path.expanduser(name or "")).absolute()  # noqa: PTH111
        config = ModelConfig.read(folder)
        if name == FAST:
            checksums = {file: crc for file, crc in config.checksums.items() if file != VERIFIER}
            config = replace(config, verifier=None, checksums=checksums)
        for file, checksum in config.checksums.items():
            if not (folder / file).is_file() or _checksum(folder / file) != checksum:
                raise HoloQAError(f"the model in {folder} is damaged: {file} is missing or altered")
        annotator = load_annotator(config.annotator, folder)
        if annotator.identity != config.annotator_identity:
            raise HoloQAError(
                f"the model in {folder} was trained with the annotator "
                f"{config.annotator_identity}, but {config.annotator} is {annotator.identity}"
            )
        vectors = WordVectors.load(folder) if config.own_vectors else bundled_vectors()
        if vectors.name != config.vectors:
            raise HoloQAError(f"the model in {folder} needs the word vectors {config.vectors}")
        model = cls(folder, config, annotator, vectors, Graph((folder / GRAPH).read_bytes()))
        if config.verifier:
            return model.with_verifier((folder / VERIFIER).read_bytes(), config.verifier)
        return model

    @property
    def name(self) -> str:
        """What loads it again, in any process and on any host that has it."""
        if self.folder != BUNDLED:
            return str(self.folder)
        return BOTH_STAGES if self.verifier else FAST

    @property
    def calibration(self) -> Calibration:
        """That of its last stage, whose scores its answers have."""
        return (self.config.verifier or self.config).calibration

    def with_verifier(self, content: bytes, config: VerifierConfig) -> Self:
        """Return this model with the verifier whose graph is ``content``."""
        verifier = Verifier(content, config, self.annotator.labels)
        return replace(self, config=replace(self.config, verifier=config), verifier=verifier)

    def without_verifier(self) -> Self:
        """Return the skimmer alone."""
        return replace(self, config=replace(self.config, verifier=None), verifier=None)

    def skim(self, question: Annotated, context: Annotated, segments: list[Range]) -> list[Reading]:
        """Read each window of ``context`` with the skimmer, alone and unpadded."""
        readings = []
        for window in windows(len(context.encoded), self.config.window):
            batch = Batch.of([(question.encoded, context.encoded[window])], self.vectors)
            start, end, answerable = self.graph(batch.named())
            inside = [
                (max(low, window.start) - window.start, min(high, window.stop) - window.start)
                for low, high in segments
            ]
            readings.append(Reading(window, start[0], end[0], answerable.item(), inside))
        return readings

    def weights(self) -> dict[str, Any]:
        """Read the skimmer's float32 state, codebook included, as NumPy arrays."""
        return load_file(self.folder / WEIGHTS)


def write_model(
    folder: Path,
    config: ModelConfig,
    annotator: Annotator,
    vectors: WordVectors,
    files: dict[str, bytes],
) -> None:
    """Write a model into ``folder``. Its configuration comes last, so no reader sees half of one.

    :param files: The contents of ``GRAPH``, ``WEIGHTS``, ``CARD``, and any ``VERIFIER``.
    """
    for name, content in files.items():
        with replacing(folder / name) as target:
            target.write_bytes(content)
    if config.own_vectors:
        vectors.save(folder)
    annotator_name = annotator.save(folder)
    needed = (folder / name for name in (GRAPH, *TAGGERS.values(), VECTORS, WEIGHTS, VERIFIER))
    checksums = {path.name: _checksum(path) for path in needed if path.exists()}
    config = replace(config, annotator=annotator_name, checksums=checksums)
    with replacing(folder / config_file.FILE_NAME) as target:
        target.write_text(config.to_json())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
