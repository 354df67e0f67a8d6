"""One training run, from examples to a model folder."""

import json
import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load, save

from holoqa.datasets.examples import Example
from holoqa.datasets.holdout import hold_out
from holoqa.datasets.metrics import score
from holoqa.progress import notify
from holoqa.reading import config as config_file
from holoqa.reading.calibration import Calibration
from holoqa.training import checkpoint, loop
from holoqa.training.calibrating import calibrate
from holoqa.training.card import model_card
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.folder import claimed
from holoqa.training.hardware import Hardware, flushing_denormals
from holoqa.training.imitation import Imitation
from holoqa.training.learner import Learner
from holoqa.training.prepared import Prepared, prepare
from holoqa.training.resuming import (
    LAST_FORMER_FORMAT,
    Settings,
    as_begun,
    check_agreement,
    settings_of,
)
from holoqa.training.sampler import Sampler
from holoqa.training.specification import Job
from holoqa.training.storing import store
from holoqa.training.teaching import Teaching
from holoqa.training.team import Team
from holoqa.training.validation import Validator

__all__ = ["Job", "train"]


def train(
    job: Job,
    examples: Sequence[Example],
    folder: Path,
    *,
    validation: Sequence[Example] | None = None,
    resume: bool = False,
    device: str | None = None,
) -> Checkpoint:
    """Train, and leave the model that did best on ``validation`` in ``folder``.

    :param validation: By default, documents held out from ``examples``.
    :param resume: Whether to go on from the checkpoint in ``folder``, if it has one.
    :returns: The run's final state. Under ``torchrun``, only the first process's has a history.
    """
    hardware = Hardware.find(device)
    if validation is None:
        examples, validation = hold_out(examples)
    job.check(examples)
    team = Team.join(hardware)
    with claimed(folder, resume) if team.is_leader else nullcontext(), flushing_denormals():
        if team.is_leader:
            notify(
                f"Training on {len(examples):,} questions, validating on {len(validation):,} "
                f"({hardware}{f', {team.size} processes' if team.size > 1 else ''})"
            )
        is_resumed = team.is_leader and (folder / checkpoint.FILE_NAME).exists()
        state = Checkpoint.load(folder) if is_resumed else Checkpoint({})
        if team.total(state.began_in <= LAST_FORMER_FORMAT):
            if team.is_leader:
                notify("This run began in an earlier release, and keeps that release's defaults")
            job = as_begun(job, _of_leader(state.settings, team))
        parts = (prepare(part, job.annotator, job.vectors) for part in (examples, validation))
        _train(job, *parts, state=state, folder=folder, hardware=hardware, team=team)
    team.wait()  # for the model to be written
    return state


def _train(
    job: Job,
    data: Prepared,
    held_out: Prepared,
    *,
    state: Checkpoint,
    folder: Path,
    hardware: Hardware,
    team: Team,
) -> None:
    job = job.fitted_to(data)
    teaching = Teaching(job.teacher, data) if job.teacher else None
    settings = settings_of(job, data, held_out, teaching)
    aim = f"resume {folder}" if state.settings else "join the run"
    state.settings = state.settings or settings
    check_agreement(_of_leader(state.settings, team), settings, aim)
    if team.total(team.is_leader and (folder / config_file.FILE_NAME).exists()):
        if team.is_leader:
            notify(f"The run in {folder} has already finished")
        return

    schedule, width = job.preset.schedule, job.preset.architecture.width
    imitation = Imitation(width, teaching.n_components, schedule.seed) if teaching else None
    sampler = Sampler(data, job.vectors, job.preset, teaching, team)
    n_steps = math.ceil(schedule.epochs * sampler.steps_per_epoch)
    weights = load(team.share(save(state.weights)))
    # A checkpoint's weights supersede the parent's, which may be a stand-in of another width.
    network = (replace(job, parent=None) if weights else job).network(data)
    learner = Learner(network, schedule, n_steps, hardware, imitation, team)
    state.step = int(team.total(state.step))  # only the leader has read the checkpoint
    if weights:
        network.load_state_dict(weights)
        learner.load_training_state(load(team.share(save(state.optimiser))))

    validator = Validator(held_out, job.vectors, job.preset, hardware)
    prior = job.parent.config.calibration if job.parent else Calibration()
    loop.run(
        learner,
        sampler,
        lambda: score(held_out.examples, validator.answers(network, prior)),
        schedule.validations_per_epoch,
        state,
        folder,
    )
    if team.is_leader:
        network.load_state_dict(state.best)
        store(job, network, calibrate(network, validator, prior), data, model_card(state), folder)


def _of_leader(settings: Settings, team: Team) -> Settings:
    return json.loads(team.share(json.dumps(settings).encode()))
