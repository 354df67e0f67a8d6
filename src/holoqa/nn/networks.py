"""Build a reading network from its architecture, and run it on a batch of arrays."""

from dataclasses import is_dataclass, replace
from typing import Any, cast

import numpy as np
import torch

from holoqa.nn.coattention import CoattentionReader
from holoqa.nn.drqa import DocumentReader
from holoqa.nn.fusion import FusionReader
from holoqa.nn.layers import Prediction
from holoqa.nn.token_input import TokenInput
from holoqa.reading.architecture import Architecture
from holoqa.reading.batch import Batch
from holoqa.reading.model import Model
from holoqa.text.tokens import Labels
from holoqa.vectors.table import PADDING, WordVectors

Network = CoattentionReader | FusionReader | DocumentReader
_KINDS: dict[str, type[Network]] = {
    "coattention": CoattentionReader,
    "fusion": FusionReader,
    "drqa": DocumentReader,
}


def build_network(
    architecture: Architecture, labels: Labels, vectors: WordVectors, seed: int = 0
) -> Network:
    """Return an untrained network; ``seed`` alone decides its weights and codebook."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tokens = TokenInput(architecture, labels, vectors, seed)
        return _KINDS[architecture.network](tokens, architecture.width, architecture.dropout)


def stored_network(model: Model) -> Network:
    """Return the float32 network that ``model`` was exported from."""
    network = build_network(model.config.architecture, model.annotator.labels, model.vectors)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.weights().items()})
    return network.eval()


def as_tensors[Value](value: Value, device: torch.device | None = None) -> Value:
    """Turn an array, or every array inside a dataclass, into a tensor on ``device``."""
    if is_dataclass(value):
        parts = {name: as_tensors(part, device) for name, part in vars(value).items()}
        return replace(cast(Any, value), **parts)
    if isinstance(value, np.ndarray | torch.Tensor):
        return cast(Value, torch.as_tensor(value).to(device, non_blocking=True))
    return value


def predict(network: Network, batch: Batch) -> Prediction:
    """Run ``network`` on a padded batch, on the network's device."""
    batch = as_tensors(batch, next(network.parameters()).device)
    return network(batch, batch.question.words != PADDING, batch.passage.words != PADDING)
