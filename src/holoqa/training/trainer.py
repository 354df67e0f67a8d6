"""The training loop, for any network and any losses."""

import math
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from holoqa.errors import HoloQAError
from holoqa.nn.networks import as_tensors
from holoqa.progress import notify, track
from holoqa.storage import TERMINATION_SIGNALS, handling_signals
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.distributed import SINGLE_PROCESS, Hardware, ProcessGroup
from holoqa.training.optimisers import build_optimisers, learning_rate
from holoqa.training.presets import Schedule

_SECONDS_BETWEEN_CHECKPOINTS = 120


type Metrics = Mapping[str, float | None]


class Sampler(Protocol):
    """Where batches come from."""

    steps_per_epoch: int

    def batch(self, step: int) -> Any:
        """Return this process's part of a step, as a dataclass of arrays.

        Its ``inputs`` go to the network, its ``weight`` scales the loss, and the rest is for the
        losses to read.
        """


class Trainer:
    """Minimises the sum of ``losses`` on the output of ``network``.

    :param losses: By name; :mod:`holoqa.training.losses` says how they are called.
    """

    def __init__(
        self,
        network: nn.Module,
        losses: Mapping[str, nn.Module],
        sampler: Sampler,
        schedule: Schedule,
        hardware: Hardware,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        self.network, self.sampler, self.schedule = network, sampler, schedule
        self.hardware, self.group = hardware, group
        self.n_steps = math.ceil(schedule.epochs * sampler.steps_per_epoch)
        objective = _Objective(network, losses).to(hardware.device)
        self._objective = group.data_parallel(objective)
        self._weights = {name: p for name, p in objective.named_parameters() if p.requires_grad}
        self._optimisers = build_optimisers(objective, schedule)

    def fit(self, validate: Callable[[], Metrics], state: Checkpoint, folder: Path) -> None:
        """Train from ``state`` to the last step. Rank 0 keeps it, and its file, up to date.

        On Ctrl-C or SIGTERM it ends the step in hand, saves, and raises ``KeyboardInterrupt``.

        :param validate: Returns the network's metrics. The weights with the best ``f1`` are kept,
            or the last ones if it is ``None``.
        """
        group, per_epoch = self.group, self.sampler.steps_per_epoch
        n_validations = self.schedule.validations_per_epoch
        self._restore(state)
        steps = range(state.step, self.n_steps)
        batches = prefetch(self.sampler, steps, self.hardware.n_prefetched)
        if group.is_main:
            if not state.history:  # so that fine-tuning never ends worse than it began
                self._log(validate(), state)
            saved_at = self._save(state, folder)
            batches = track(batches, "Training", steps.stop, steps.start)

        interrupted = threading.Event()
        with handling_signals([signal.SIGINT, *TERMINATION_SIGNALS], lambda *_: interrupted.set()):
            began = time.monotonic()
            for step, batch in zip(steps, batches, strict=True):
                loss = self.step(batch, step)
                must_stop = group.all_reduce(interrupted.is_set())
                if group.is_main:
                    state.losses.append(loss)
                    state.seconds += time.monotonic() - began
                    state.step = step + 1
                    is_due = state.step * n_validations % per_epoch < n_validations
                    if is_due := is_due or state.step == self.n_steps:
                        self._log(validate(), state)
                    if is_due or must_stop or began - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                        saved_at = self._save(state, folder)
                if must_stop:
                    group.notify(
                        f"Saved at step {step + 1:,}. To go on, repeat the command with --resume."
                    )
                    group.barrier()
                    raise KeyboardInterrupt
                began = time.monotonic()

    def step(self, batch: Any, step: int) -> float:
        """Take optimiser step number ``step`` on ``batch``, and return the mean loss."""
        # Seeded by step, dropout needs no random state in a checkpoint.
        seeds = np.random.SeedSequence((self.schedule.seed, step, self.group.rank))
        torch.manual_seed(seeds.generate_state(1)[0])
        if not self.network.training:
            self.network.train()
        with self.hardware.autocast():
            loss = self._objective(as_tensors(batch, self.hardware.device), step / self.n_steps)
        loss.backward()
        limit = self.schedule.max_gradient_norm
        norm = nn.utils.clip_grad_norm_(self._weights.values(), limit, foreach=True)
        # The step's one wait for a GPU; a norm that is not finite spoils the sum.
        mean_loss = self.group.all_reduce((loss + 0 * norm).item()) / self.group.size
        if not math.isfinite(mean_loss):
            raise HoloQAError(
                f"the loss is not finite at step {step + 1}; start a new run at a lower rate"
            )
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate(self.schedule, step, self.n_steps)
            with self.hardware.autocast():
                optimiser.step()
            optimiser.zero_grad()
        return mean_loss

    def _log(self, metrics: Metrics, state: Checkpoint) -> None:
        """Add a validation to the history, and keep the weights if it is the best."""
        epoch = state.step / self.sampler.steps_per_epoch
        loss = fmean(state.losses) if state.losses else None
        state.history.append(
            {"step": state.step, "epoch": epoch, "seconds": state.seconds, "loss": loss, **metrics}
        )
        state.losses = []
        if state.best_record is state.history[-1]:
            state.best = {name: one.clone() for name, one in self.network.state_dict().items()}
        line = f"epoch {epoch:5.2f}  step {state.step:,} of {self.n_steps:,}"
        if metrics["f1"] is not None:
            line += "  validation F1 {f1:.2f}  exact match {exact_match:.2f}".format_map(metrics)
        notify(line)

    def _save(self, state: Checkpoint, folder: Path) -> float:
        """Write the checkpoint, and return the time."""
        state.weights = self.network.state_dict()
        state.optimiser = self._loss_weights() | {
            f"{number}/{index}/{name}": tensor
            for number, optimiser in enumerate(self._optimisers)
            for index, statistics in optimiser.state_dict()["state"].items()
            for name, tensor in statistics.items()
        }
        state.save(folder)
        return time.monotonic()

    def _restore(self, state: Checkpoint) -> None:
        if not state.weights:
            return
        self.network.load_state_dict(state.weights)
        tensors = dict(state.optimiser)
        for name, weight in self._loss_weights().items():
            weight.copy_(tensors.pop(name))
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self._optimisers]
        for key, tensor in tensors.items():
            number, index, name = key.split("/")
            states[int(number)][int(index)][name] = tensor
        for optimiser, statistics in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": statistics})

    def _loss_weights(self) -> dict[str, Tensor]:
        weights = self._weights.items()
        return {name: weight.detach() for name, weight in weights if name.startswith("losses.")}


def prefetch(sampler: Sampler, steps: range, n_ahead: int) -> Iterator[Any]:
    """Yield each step's batch, with up to ``n_ahead`` more being built in a thread.

    Worker processes would pass batches through shared memory, and a few fill a container's 64 MB.
    """
    if not n_ahead:
        yield from map(sampler.batch, steps)
        return
    with ThreadPoolExecutor(1) as pool:
        yield from pool.map(sampler.batch, steps, buffersize=n_ahead)


class _Objective(nn.Module):
    """A network with its losses, so that one DistributedDataParallel holds all the parameters."""

    def __init__(self, network: nn.Module, losses: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.network, self.losses = network, nn.ModuleDict(losses)

    def forward(self, batch: Any, progress: float) -> Tensor:
        output = self.network(batch.inputs)
        return batch.weight * sum(loss(output, batch, progress) for loss in self.losses.values())
