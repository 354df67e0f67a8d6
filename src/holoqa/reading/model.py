"""A model's folder."""

import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from safetensors.numpy import load_file

from holoqa.errors import HoloQAError
from holoqa.reading import config as config_file
from holoqa.reading.config import ModelConfig
from holoqa.runtime import Graph
from holoqa.storage import replacing
from holoqa.text.annotators import TAGGERS, load_annotator
from holoqa.text.tokens import Annotator
from holoqa.vectors.table import BUNDLED, WordVectors, bundled_vectors
from holoqa.vectors.table import FILE_NAME as VECTORS

GRAPH, WEIGHTS, CARD = "reader.onnx", "weights.safetensors", "README.md"


@dataclass(frozen=True)
class Model:
    """A trained reader with the annotator and vectors that it was trained with."""

    folder: Path
    config: ModelConfig
    annotator: Annotator
    vectors: WordVectors
    graph: Graph

    @classmethod
    def load(cls, folder: str | Path | None = None) -> Self:
        """Load the model in ``folder``, or the bundled one."""
        folder = BUNDLED if folder in (None, "fast") else Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111
        config = ModelConfig.read(folder)
        for name, checksum in config.checksums.items():
            if not (folder / name).is_file() or _checksum(folder / name) != checksum:
                raise HoloQAError(f"the model in {folder} is damaged: {name} is missing or altered")
        annotator = load_annotator(config.annotator, folder)
        if annotator.identity != config.annotator_identity:
            raise HoloQAError(
                f"the model in {folder} was trained with the annotator "
                f"{config.annotator_identity}, but {config.annotator} is {annotator.identity}"
            )
        vectors = WordVectors.load(folder) if config.own_vectors else bundled_vectors()
        if vectors.name != config.vectors:
            raise HoloQAError(f"the model in {folder} needs the word vectors {config.vectors}")
        return cls(folder, config, annotator, vectors, Graph((folder / GRAPH).read_bytes()))

    def weights(self) -> dict[str, Any]:
        """Read the network's float32 state, codebook included, as NumPy arrays."""
        return load_file(self.folder / WEIGHTS)


def write_model(
    folder: Path,
    config: ModelConfig,
    annotator: Annotator,
    vectors: WordVectors,
    files: dict[str, bytes],
) -> None:
    """Write a model into ``folder``. Its configuration comes last, so no reader sees half of one.

    :param files: The contents of ``GRAPH``, ``WEIGHTS`` and ``CARD``.
    """
    for name, content in files.items():
        with replacing(folder / name) as target:
            target.write_bytes(content)
    if config.own_vectors:
        vectors.save(folder)
    annotator_name = annotator.save(folder)
    needed = (folder / name for name in (GRAPH, *TAGGERS.values(), VECTORS, WEIGHTS))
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
