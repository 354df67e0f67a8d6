"""Teach a network's states to predict a teacher's (FitNets: Romero et al., 2015)."""

import torch
from torch import Tensor, nn

from holoqa.training.sampler import Lesson
from holoqa.training.teaching import STATE_SCALE
from holoqa.vectors.table import PADDING

# For each of a prediction's states: which of the teacher's four layers, and how much it counts.
_PARTS = ((slice(0, 2), 1 / 9), (slice(0, 1), 2 / 9), (slice(1, 3), 4 / 9), (slice(3, 4), 2 / 9))
_FOCUS, _REACH = 6, 8  # how much more the answer's tokens count, and over how many that fades


class Imitation(nn.Module):
    """Linear maps from the network's states to the teacher's, which only training uses."""

    def __init__(self, width: int, n_components: int, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.maps = nn.ModuleList(
                nn.Linear(width, (layers.stop - layers.start) * n_components)
                for layers, _ in _PARTS
            )

    def forward(self, states: tuple[Tensor, ...], lesson: Lesson) -> Tensor:
        """Return the sum, over the pairs that the teacher has seen, of their mean squared error."""
        assert lesson.targets
        rows, batch = lesson.targets.rows, lesson.batch
        first, last = lesson.spans[rows].split(1, dim=1)
        position = torch.arange(batch.passage.words.shape[1], device=rows.device)
        distance = torch.maximum(first - position, position - last).clamp(min=0)
        emphasis = 1 + _FOCUS * (first >= 0) * torch.exp(-distance / _REACH)
        question = lesson.targets.question, (batch.question.words[rows] != PADDING).float()
        passage = lesson.targets.passage, (batch.passage.words[rows] != PADDING) * emphasis

        losses = []
        for linear, own, (taught, weights), (layers, share) in zip(
            self.maps, states, (question, passage, passage, passage), _PARTS, strict=True
        ):
            guess = linear(own.index_select(0, rows))
            error = guess.sub(
                taught[:, :, layers].to(guess.dtype).flatten(2), alpha=1 / STATE_SCALE
            )
            by_token = (error * error).mean(-1).float()
            losses.append(share * (by_token * weights / weights.sum(1, keepdim=True)).sum())
        return torch.stack(losses).sum()
