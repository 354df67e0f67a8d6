"""The training loop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from holoqa.datasets.metrics import Scores
from holoqa.progress import notify, track
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.learner import Learner
from holoqa.training.sampler import Sampler

_SECONDS_BETWEEN_CHECKPOINTS = 120


def run(
    learner: Learner,
    sampler: Sampler,
    validate: Callable[[], Scores],
    validations_per_epoch: int,
    state: Checkpoint,
    folder: Path,
) -> None:
    """Train from ``state`` to the last step, keeping ``state`` and its file up to date.

    Ctrl-C ends the step in hand and saves before it is raised.
    """
    network, per_epoch = learner.network, sampler.steps_per_epoch

    def record() -> None:
        scores = validate()
        epoch, loss = state.step / per_epoch, fmean(state.losses) if state.losses else None
        progress = {"step": state.step, "epoch": epoch, "seconds": state.seconds, "loss": loss}
        state.history.append(progress | {"exact_match": scores.exact_match, "f1": scores.f1})
        state.losses = []
        if state.best_record is state.history[-1]:
            state.best = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        notify(
            f"epoch {epoch:5.2f}  step {state.step:,} of {learner.n_steps:,}"
            f"  validation F1 {scores.f1:.2f}  exact match {scores.exact_match:.2f}"
        )

    def save() -> float:
        state.weights, state.optimiser = network.state_dict(), learner.optimiser_state()
        state.save(folder)
        return time.monotonic()

    if not state.history:  # so that fine-tuning never ends worse than it began
        record()
    saved_at = save()
    with _deferred_interrupt() as interrupted:
        for step in track(
            range(state.step, learner.n_steps), "Training", learner.n_steps, state.step
        ):
            began = time.monotonic()
            state.losses.append(learner.learn(sampler.lesson(step), step))
            state.seconds += time.monotonic() - began
            state.step = step + 1
            is_due = state.step * validations_per_epoch % per_epoch < validations_per_epoch
            if is_due := is_due or state.step == learner.n_steps:
                record()
            if is_due or began - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                saved_at = save()
            if interrupted.is_set():
                save()
                notify(f"Saved at step {state.step:,}. To go on, repeat the command with --resume.")
                raise KeyboardInterrupt


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield interrupted
        return
    previous = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
