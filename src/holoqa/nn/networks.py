"""Build a reading network from its architecture, and run it on a batch of arrays."""

import torch

from holoqa.nn.drqa import DocumentReader
from holoqa.nn.fusion import FusionReader
from holoqa.nn.layers import Prediction
from holoqa.nn.token_input import TokenInput
from holoqa.reading.architecture import Architecture
from holoqa.reading.batch import Batch, Side
from holoqa.reading.model import Model
from holoqa.text.tokens import Labels
from holoqa.vectors.table import PADDING, WordVectors

Network = FusionReader | DocumentReader


def build_network(
    architecture: Architecture, labels: Labels, vectors: WordVectors, seed: int = 0
) -> Network:
    """Return an untrained network; ``seed`` alone decides its weights and codebook."""
    kind = FusionReader if architecture.network == "fusion" else DocumentReader
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tokens = TokenInput(architecture, labels, vectors, seed)
        return kind(tokens, architecture.width, architecture.dropout)


def stored_network(model: Model) -> Network:
    """Return the float32 network that ``model`` was exported from."""
    network = build_network(model.config.architecture, model.annotator.labels, model.vectors)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.weights().items()})
    return network.eval()


def predict(network: Network, batch: Batch) -> Prediction:
    """Run ``network`` on a padded batch of NumPy arrays, on the network's device."""
    device = next(network.parameters()).device
    question, passage = (
        Side(*(torch.from_numpy(array).to(device) for array in vars(side).values()))
        for side in (batch.question, batch.passage)
    )
    return network(Batch(question, passage), question.words != PADDING, passage.words != PADDING)
