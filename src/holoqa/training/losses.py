"""The supervised losses.

A loss is a module called as ``loss(output, batch, progress)``: the network's output, the step's
batch as tensors, and how far through the run it is, from 0 to 1. It returns a sum over the batch's
rows, not a mean, so that processes can split a batch. Any parameters of its own are trained and
checkpointed, and left out of the stored model.
"""

import torch
from torch import Tensor, nn

from holoqa.nn.layers import Prediction
from holoqa.training.sampler import TrainingBatch


class NoAnswerLoss(nn.Module):
    """The binary cross-entropy of whether the passage holds an answer."""

    def forward(self, output: Prediction, batch: TrainingBatch, progress: float) -> Tensor:
        has_answer = (batch.spans[:, 0] >= 0).float()
        return nn.functional.binary_cross_entropy_with_logits(
            output.answerable, has_answer, reduction="sum"
        )


class SpanLoss(nn.Module):
    """The cross-entropy of the answer's start and end, where there is an answer."""

    def __init__(self, weight: float = 1) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, output: Prediction, batch: TrainingBatch, progress: float) -> Tensor:
        log_probabilities = torch.stack([output.start, output.end], dim=1)
        spans = batch.spans[..., None]
        chosen = log_probabilities.gather(2, spans.clamp(min=0))
        return -self.weight * (chosen * (spans >= 0)).sum()
