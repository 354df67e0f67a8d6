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
from holoqa.training.feeding import feed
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
    """Train from ``state`` to the last step; the leader keeps ``state`` and its file up to date.

    Ctrl-C ends the step in hand and saves before it is raised.
    """
    network, team, per_epoch = learner.network, learner.team, sampler.steps_per_epoch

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
        state.weights, state.optimiser = network.state_dict(), learner.training_state()
        state.save(folder)
        return time.monotonic()

    steps = range(state.step, learner.n_steps)
    lessons = feed(sampler, steps, learner.hardware.n_feeders)
    if team.is_leader:
        if not state.history:  # so that fine-tuning never ends worse than it began
            record()
        saved_at = save()
        lessons = track(lessons, "Training", steps.stop, steps.start)
    with _deferred_interrupt() as interrupted:
        began = time.monotonic()
        for step, lesson in zip(steps, lessons, strict=True):
            loss = learner.learn(lesson, step)
            must_stop = team.total(interrupted.is_set())
            if team.is_leader:
                state.losses.append(loss)
                state.seconds += time.monotonic() - began
                state.step = step + 1
                is_due = state.step * validations_per_epoch % per_epoch < validations_per_epoch
                if is_due := is_due or state.step == learner.n_steps:
                    record()
                if is_due or must_stop or began - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    saved_at = save()
                if must_stop:
                    notify(
                        f"Saved at step {state.step:,}. To go on, repeat the command with --resume."
                    )
            if must_stop:
                team.wait()
                raise KeyboardInterrupt
            began = time.monotonic()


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
