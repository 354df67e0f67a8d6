"""A network with its optimisers: one step of training, and the state that it leaves."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.errors import HoloQAError
from holoqa.nn.networks import Network, as_tensors
from holoqa.training.hardware import Hardware
from holoqa.training.imitation import Imitation
from holoqa.training.objective import Objective
from holoqa.training.optimisers import Muon
from holoqa.training.presets import Schedule
from holoqa.training.sampler import Lesson
from holoqa.training.team import ALONE, Team


class Learner:
    """Trains ``network`` for ``n_steps`` steps."""

    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        n_steps: int,
        hardware: Hardware,
        imitation: Imitation | None = None,
        team: Team = ALONE,
    ) -> None:
        self.network, self.n_steps, self.hardware, self.team = network, n_steps, hardware, team
        self._schedule = schedule
        objective = Objective(network, imitation).to(hardware.device)
        self._objective = team.averaging(objective)
        self._weights = {name: p for name, p in objective.named_parameters() if p.requires_grad}
        self._optimisers = _optimisers(self._weights, schedule)

    def learn(self, lesson: Lesson, step: int) -> float:
        """Take step number ``step`` and return its loss."""
        # Seeded by step, dropout needs no random state in a checkpoint.
        seeds = np.random.SeedSequence((self._schedule.seed, step, self.team.rank))
        torch.manual_seed(seeds.generate_state(1)[0])
        if not self.network.training:
            self.network.train()
        with self.hardware.autocast():
            loss = self._objective(as_tensors(lesson, self.hardware.device), step / self.n_steps)
        loss.backward()
        limit = self._schedule.max_gradient_norm
        norm = nn.utils.clip_grad_norm_(self._weights.values(), limit, foreach=True)
        # The step's one wait for a GPU; a norm that is not finite spoils the sum.
        mean_loss = self.team.total((loss + 0 * norm).item()) / self.team.size
        if not math.isfinite(mean_loss):
            raise HoloQAError(
                f"the loss is not finite at step {step + 1}; start a new run at a lower rate"
            )
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._rate(step)
            with self.hardware.autocast():
                optimiser.step()
            optimiser.zero_grad()
        return mean_loss

    def training_state(self) -> dict[str, Tensor]:
        """Return all that only training needs: the optimisers' tensors, and imitation's weights."""
        return self._imitation_weights() | {
            f"{number}/{weight}/{name}": tensor
            for number, optimiser in enumerate(self._optimisers)
            for weight, statistics in optimiser.state_dict()["state"].items()
            for name, tensor in statistics.items()
        }

    def load_training_state(self, tensors: dict[str, Tensor]) -> None:
        """Restore what :meth:`training_state` returned."""
        tensors = dict(tensors)
        for name, weight in self._imitation_weights().items():
            weight.copy_(tensors.pop(name))
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self._optimisers]
        for key, tensor in tensors.items():
            number, index, name = key.split("/")
            states[int(number)][int(index)][name] = tensor
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})

    def _imitation_weights(self) -> dict[str, Tensor]:
        weights = self._weights.items()
        return {name: weight.detach() for name, weight in weights if name.startswith("imitation.")}

    def _rate(self, step: int) -> float:
        schedule = self._schedule
        rise = (step + 1) / max(min(schedule.warmup_steps, self.n_steps / 10), 1)
        fall = (self.n_steps - step) / max(schedule.decay_share * self.n_steps, 1)
        return schedule.rate * min(rise, 1, fall)


def _optimisers(
    weights: dict[str, nn.Parameter], schedule: Schedule
) -> list[torch.optim.Optimizer]:
    if schedule.optimiser == "adamax":
        return [
            torch.optim.Adamax(weights.values(), weight_decay=schedule.weight_decay, foreach=True)
        ]
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in weights.items():
        is_table = name.startswith(("network.tokens.", "network.tuning."))
        is_matrix = weight.ndim == 2 and min(weight.shape) >= 16 and not is_table
        (matrices if is_matrix else others).append(weight)
    adam = torch.optim.AdamW(others, weight_decay=0, fused=True)
    return [adam, Muon(matrices, 0, schedule.weight_decay)]
