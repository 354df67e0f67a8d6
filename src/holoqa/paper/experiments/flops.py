"""Count a network's arithmetic, and measure what the machine can do."""

import time
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from holoqa.arrays import Ints
from holoqa.nn.drqa import DocumentReader


def training_flops(network: DocumentReader, questions: Ints, passages: Ints) -> int:
    """Count the operations in DrQA's matrix products for one step, forward and backward.

    Padding, binding, element-wise work and the optimiser take time but count for nothing.

    :param questions: Each question's number of real tokens, ``(batch,)``; likewise ``passages``.
    """

    def weights(*modules: nn.Module) -> int:
        return sum(w.numel() for module in modules for w in module.parameters() if w.ndim == 2)

    state = network.start.in_features
    per_passage_token = weights(network.align, network.encode_passage) + 2 * state  # two pointers
    per_question_token = weights(network.align, network.encode_question) + 2 * state  # pooling
    products = (
        per_passage_token * passages
        + per_question_token * questions
        + 2 * network.tokens.dim * passages * questions  # affinity and aligned embedding
        + weights(network.start, network.end)
    )
    # Each product is a multiplication and an addition, once forward and twice backward.
    return 6 * int(products.sum())


def matrix_product_rate(device: torch.device) -> float:
    """Return the best float32 rate seen, in operations a second.

    On a CPU both torch and NumPy are tried, since either's library may be the slower by half.
    """
    size = 1536 if device.type == "cpu" else 8192
    array = np.random.default_rng(0).random((size, size), np.float32)
    tensor = torch.from_numpy(array).to(device)
    products: list[Callable[[], object]] = [lambda: (tensor @ tensor)[0, 0].item()]
    if device.type == "cpu":
        products.append(lambda: array @ array)
    return 2 * size**3 / min(seconds(product) for product in products for _ in range(6))


def seconds(work: Callable[[], object]) -> float:
    """Time one call by the wall clock."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
