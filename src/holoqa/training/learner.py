"""A network with its optimisers: one step of training, and the state that it leaves."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.errors import HoloQAError
from holoqa.nn.layers import Prediction
from holoqa.nn.networks import Network, predict
from holoqa.training.hardware import Hardware
from holoqa.training.optimisers import Muon
from holoqa.training.presets import Schedule
from holoqa.training.sampler import Lesson


class Learner:
    """Trains ``network`` for ``n_steps`` steps."""

    def __init__(
        self, network: Network, schedule: Schedule, n_steps: int, hardware: Hardware
    ) -> None:
        self.network, self.n_steps = network.to(hardware.device), n_steps
        self._schedule, self._hardware = schedule, hardware
        self._weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self._optimisers = _optimisers(self._weights, schedule)

    def learn(self, lesson: Lesson, step: int) -> float:
        """Take step number ``step`` and return its loss."""
        # Seeded by step, dropout needs no random state in a checkpoint.
        torch.manual_seed(np.random.SeedSequence((self._schedule.seed, step)).generate_state(1)[0])
        if not self.network.training:
            self.network.train()
        with self._hardware.autocast():
            prediction = predict(self.network, lesson.batch)
        loss = _loss(prediction, torch.from_numpy(lesson.spans).to(self._hardware.device))
        loss.backward()
        limit = self._schedule.max_gradient_norm
        norm = nn.utils.clip_grad_norm_(self._weights.values(), limit, foreach=True)
        if not math.isfinite(norm + loss.detach()):
            raise HoloQAError(
                f"the loss is not finite at step {step + 1}; start a new run at a lower rate"
            )
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._rate(step)
            with self._hardware.autocast():
                optimiser.step()
            optimiser.zero_grad()
        return loss.item()

    def optimiser_state(self) -> dict[str, Tensor]:
        """Return the optimisers' tensors, named ``optimiser/weight/statistic``."""
        return {
            f"{number}/{weight}/{name}": tensor
            for number, optimiser in enumerate(self._optimisers)
            for weight, statistics in optimiser.state_dict()["state"].items()
            for name, tensor in statistics.items()
        }

    def load_optimiser_state(self, tensors: dict[str, Tensor]) -> None:
        """Restore what :meth:`optimiser_state` returned."""
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self._optimisers]
        for key, tensor in tensors.items():
            number, weight, name = key.split("/")
            states[int(number)][int(weight)][name] = tensor
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})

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
        is_matrix = weight.ndim == 2 and min(weight.shape) >= 16 and not name.startswith("tokens.")
        (matrices if is_matrix else others).append(weight)
    adam = torch.optim.AdamW(others, weight_decay=0, fused=True)
    return [adam, Muon(matrices, 0, schedule.weight_decay)]


def _loss(prediction: Prediction, spans: Tensor) -> Tensor:
    """The negative log-likelihood of there being an answer, and of its span where there is one."""
    has_answer = (spans[:, 0] >= 0).float()
    first, last = spans.clamp(min=0).split(1, dim=1)
    log_span = (prediction.start.gather(1, first) + prediction.end.gather(1, last)).flatten()
    doubt = nn.functional.binary_cross_entropy_with_logits(prediction.answerable, has_answer)
    return doubt - (has_answer * log_span).mean()
