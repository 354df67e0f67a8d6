"""One training run, from examples to a model folder."""

import json
import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load, save

from holoqa.datasets.examples import Example
from holoqa.datasets.holdout import hold_out
from holoqa.datasets.metrics import score
from holoqa.errors import HoloQAError
from holoqa.nn.export import export_reader
from holoqa.nn.networks import Network, build_network, stored_network
from holoqa.progress import notify
from holoqa.reading import config as config_file
from holoqa.reading.batch import Batch
from holoqa.reading.calibration import Calibration
from holoqa.reading.config import ModelConfig
from holoqa.reading.model import CARD, GRAPH, WEIGHTS, Model, write_model
from holoqa.text.tokens import Annotator
from holoqa.training import checkpoint, loop
from holoqa.training.calibrating import calibrate
from holoqa.training.card import model_card
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.folder import claimed
from holoqa.training.hardware import Hardware, flushing_denormals
from holoqa.training.imitation import Imitation
from holoqa.training.learner import Learner
from holoqa.training.prepared import Prepared, prepare
from holoqa.training.presets import FINE_TUNING, Preset
from holoqa.training.sampler import Sampler
from holoqa.training.teaching import Teaching
from holoqa.training.team import Team
from holoqa.training.validation import Validator
from holoqa.vectors.table import BUNDLED, UNKNOWN, WordVectors, bundled_vectors

_DEFAULT_NETWORKS = ("fusion", "coattention")  # in formats 1 and 2


@dataclass(frozen=True)
class Job:
    """What to train.

    :param parent: The model to start from, if any.
    :param teacher: A folder with a larger model's output on the examples, to learn from as well.
    """

    preset: Preset
    annotator: Annotator
    vectors: WordVectors
    parent: Model | None = None
    teacher: Path | None = None

    @classmethod
    def fine_tuning(cls, parent: Model) -> Self:
        """Go on from ``parent``, with its network, annotator and vectors."""
        preset = Preset(
            architecture=parent.config.architecture,
            schedule=FINE_TUNING,
            window=parent.config.window,
            max_answer_tokens=parent.config.max_answer_tokens,
        )
        return cls(preset, parent.annotator, parent.vectors, parent)

    def fitted_to(self, data: Prepared) -> Self:
        """Allow longer answers, if more than one in twenty of ``data``'s would not fit."""
        first, last = data.spans[data.spans[:, 0] >= 0].T
        needed = min(int(np.percentile(last + 1 - first, 95)), self.preset.window)
        limit = max(needed, self.preset.max_answer_tokens)
        return replace(self, preset=replace(self.preset, max_answer_tokens=limit))

    def network(self, data: Prepared) -> Network:
        """Return the network as it is before the first step on ``data``."""
        if self.parent:
            return stored_network(self.parent)
        architecture, seed = self.preset.architecture, self.preset.schedule.seed
        network = build_network(architecture, self.annotator.labels, self.vectors, seed)
        counts = np.bincount(
            np.concatenate([data.text(text).words for text in data.questions[:, 0]])
        )
        by_count = np.argsort(-counts, kind="stable")
        commonest = by_count[(counts[by_count] > 0) & (by_count != UNKNOWN)]
        network.tokens.tune(torch.from_numpy(np.r_[UNKNOWN, commonest]))
        return network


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
    _check(job, examples)
    team = Team.join(hardware)
    with claimed(folder, resume) if team.is_leader else nullcontext(), flushing_denormals():
        if team.is_leader:
            notify(
                f"Training on {len(examples):,} questions, validating on {len(validation):,} "
                f"({hardware}{f', {team.size} processes' if team.size > 1 else ''})"
            )
        parts = (prepare(part, job.annotator, job.vectors) for part in (examples, validation))
        state = _train(job, *parts, folder=folder, hardware=hardware, team=team)
    team.wait()  # for the model to be written
    return state


def _train(
    job: Job, data: Prepared, held_out: Prepared, *, folder: Path, hardware: Hardware, team: Team
) -> Checkpoint:
    job = job.fitted_to(data)
    teaching = Teaching(job.teacher, data) if job.teacher else None
    settings = _settings(job, data, held_out, teaching)
    is_resumed = team.is_leader and (folder / checkpoint.FILE_NAME).exists()
    state = Checkpoint.load(folder) if is_resumed else Checkpoint(settings)
    began = json.loads(team.share(json.dumps(state.settings).encode()))
    job = _agreeing(job, began, settings, f"resume {folder}" if is_resumed else "join the run")
    if team.total(team.is_leader and (folder / config_file.FILE_NAME).exists()):
        if team.is_leader:
            notify(f"The run in {folder} has already finished")
        return state

    schedule, width = job.preset.schedule, job.preset.architecture.width
    imitation = Imitation(width, teaching.n_components, schedule.seed) if teaching else None
    sampler = Sampler(data, job.vectors, job.preset, teaching, team)
    n_steps = math.ceil(schedule.epochs * sampler.steps_per_epoch)
    learner = Learner(job.network(data), schedule, n_steps, hardware, imitation, team)
    state.step = int(team.total(state.step))  # only the leader has read the checkpoint
    if weights := load(team.share(save(state.weights))):
        learner.network.load_state_dict(weights)
        learner.load_training_state(load(team.share(save(state.optimiser))))

    network, validator = learner.network, Validator(held_out, job.vectors, job.preset, hardware)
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
        _store(job, network, calibrate(network, validator, prior), data, state, folder)
    return state


def _check(job: Job, examples: Sequence[Example]) -> None:
    job.preset.architecture.slot_sizes(job.annotator.labels)
    schedule = job.preset.schedule
    for name in ("epochs", "batch_size", "rate"):
        if not 0 < getattr(schedule, name) < math.inf:
            raise HoloQAError(f"{name} must be above 0, not {getattr(schedule, name)}")
    if job.teacher and job.preset.architecture.network != "coattention":
        raise HoloQAError("only the default network can learn from a teacher")
    if not any(example.references for example in examples):
        raise HoloQAError("there is no question with an answer to train on")
    if job.preset.architecture.network == "drqa" and not all(one.references for one in examples):
        raise HoloQAError("DrQA cannot learn unanswerable questions; use the default preset")


def _settings(
    job: Job, data: Prepared, held_out: Prepared, teaching: Teaching | None
) -> dict[str, Any]:
    preset = asdict(job.preset)
    settings = {
        **preset.pop("architecture"),
        **preset.pop("schedule"),
        **preset,
        "annotator": job.annotator.identity,
        "vectors": job.vectors.name,
        "starting model": job.parent and job.parent.config.checksums[WEIGHTS],
        "teacher": teaching and teaching.checksum,
        "training data": f"{len(data.examples):,} questions ({data.fingerprint[:12]})",
        "validation data": f"{len(held_out.examples):,} questions ({held_out.fingerprint[:12]})",
    }
    return json.loads(json.dumps(settings))  # as a checkpoint gives them back


def _agreeing(job: Job, began: dict[str, Any], settings: dict[str, Any], aim: str) -> Job:
    """Return the job of the run that ``began``, or refuse if ``settings`` are for another."""
    if "teacher" not in began and (began["network"], settings["network"]) == _DEFAULT_NETWORKS:
        # A run begun in format 1 keeps the default network, or the bundled model, of its day.
        settings = settings | {"network": began["network"]}
        if began["starting model"] and job.parent and job.parent.folder == BUNDLED:
            settings |= {name: began[name] for name in ("dropout", "starting model")}
        preset = job.preset.with_network(network=settings["network"], dropout=settings["dropout"])
        job = replace(job, preset=preset, parent=None)
    for name, then in ({"teacher": None} | began).items():
        if settings[name] != then:
            raise HoloQAError(f"cannot {aim}: {name} was {then} and is now {settings[name]}")
    return job


def _store(
    job: Job,
    network: Network,
    calibration: Calibration,
    data: Prepared,
    state: Checkpoint,
    folder: Path,
) -> None:
    config = ModelConfig(
        architecture=job.preset.architecture,
        annotator="",
        annotator_identity=job.annotator.identity,
        vectors=job.vectors.name,
        own_vectors=job.vectors is not bundled_vectors(),
        window=job.preset.window,
        max_answer_tokens=job.preset.max_answer_tokens,
        calibration=calibration,
        checksums={},
    )
    pair = data.text(data.questions[0, 0]), data.text(data.passages[0])[: job.preset.window]
    files = {
        GRAPH: export_reader(network.cpu(), Batch.of([pair], job.vectors)),
        WEIGHTS: save({name: tensor.contiguous() for name, tensor in network.state_dict().items()}),
        CARD: model_card(state).encode(),
    }
    write_model(folder, config, job.annotator, job.vectors, files)
