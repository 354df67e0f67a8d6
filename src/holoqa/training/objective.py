"""What training minimises."""

import torch
from torch import Tensor, nn

from holoqa.nn.layers import Prediction
from holoqa.nn.networks import Network, predict
from holoqa.training.imitation import Imitation
from holoqa.training.sampler import Lesson

_TEMPERATURE = 2
_TEACHER_SHARE = 0.5  # of the loss on spans; the rest is on the reference answer
# Imitating states leads at first, and gives way to the task itself.
_FIRST_IMITATION_WEIGHT, _LAST_IMITATION_WEIGHT = 180, 40


class Objective(nn.Module):
    """A network's loss on a lesson. It is a sum over pairs, so processes can split a batch."""

    def __init__(self, network: Network, imitation: Imitation | None) -> None:
        super().__init__()
        self.network, self.imitation = network, imitation

    def forward(self, lesson: Lesson, progress: float) -> Tensor:
        """Return the loss on a lesson of tensors, with ``progress`` from 0 to 1 through the run."""
        prediction = predict(self.network, lesson.batch)
        loss = _answerable_loss(prediction, lesson) + _span_loss(prediction, lesson)
        if self.imitation:
            weight = (1 - progress) * _FIRST_IMITATION_WEIGHT + progress * _LAST_IMITATION_WEIGHT
            loss = loss + weight * self.imitation(prediction.states, lesson)
        return lesson.weight * loss


def _answerable_loss(prediction: Prediction, lesson: Lesson) -> Tensor:
    has_answer = (lesson.spans[:, 0] >= 0).float()
    return nn.functional.binary_cross_entropy_with_logits(
        prediction.answerable, has_answer, reduction="sum"
    )


def _span_loss(prediction: Prediction, lesson: Lesson) -> Tensor:
    """The cross-entropy of starts and ends, where there is an answer."""
    log_chances = torch.stack([prediction.start, prediction.end], dim=1)
    spans = lesson.spans[..., None]
    loss = -(log_chances.gather(2, spans.clamp(min=0)) * (spans >= 0)).sum()
    if lesson.targets is None:
        return loss
    rows = lesson.targets.rows
    taught = (lesson.targets.logits / _TEMPERATURE).softmax(-1) * (spans[rows] >= 0)
    soft = -(taught * (log_chances[rows] / _TEMPERATURE).log_softmax(-1)).sum()
    return loss.lerp(_TEMPERATURE**2 * soft, _TEACHER_SHARE)
