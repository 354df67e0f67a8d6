"""A training job: what is to be trained, and its way from examples to a model folder."""

import json
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from holoqa.datasets.examples import Example
from holoqa.decoding import naming
from holoqa.errors import HoloQAError, needs_extra
from holoqa.evaluation import evaluate
from holoqa.nn.networks import Network, build_network, stored_network
from holoqa.reading import config as config_file
from holoqa.reading.calibration import Calibration
from holoqa.reading.model import BOTH_STAGES, FAST, VERIFIER, WEIGHTS, Model
from holoqa.reading.reader import Reader
from holoqa.text.annotators import load_annotator
from holoqa.text.checks import check_context, check_question
from holoqa.text.tokens import Annotator
from holoqa.training.calibration import MIN_QUESTIONS, Validator, calibrate
from holoqa.training.checkpoint import Checkpoint, lock_folder
from holoqa.training.data import (
    Data,
    PreparedDataset,
    hold_out_sources,
    prepare,
    prepare_sources,
    read_sources,
)
from holoqa.training.distillation import HiddenStateLoss, SoftTargetLoss, TeacherOutputs
from holoqa.training.distributed import Hardware, ProcessGroup, flushing_denormals
from holoqa.training.export import export_skimmer, model_card, save_model
from holoqa.training.losses import NoAnswerLoss, SpanLoss
from holoqa.training.presets import FINE_TUNING, Preset
from holoqa.training.sampler import BatchSampler
from holoqa.training.trainer import Metrics, Trainer
from holoqa.training.verifier import calibrate_both, discard_checkpoint, tune_verifier
from holoqa.vectors.table import BUNDLED, UNKNOWN, WordVectors

with needs_extra("train"):
    import torch
    from torch import nn

# A few unanswerable questions at full weight lower the scores of all new questions, for which a
# base's calibration cannot make up.
_UNANSWERABLE_WEIGHT = 0.25


@dataclass(frozen=True)
class Job:
    """What to train.

    :param base: The model to start from, if any.
    :param teacher: A folder with a larger model's output on the examples, to learn from as well.
    """

    preset: Preset
    annotator: Annotator
    vectors: WordVectors
    base: Model | None = None
    teacher: Path | None = None

    @classmethod
    def fine_tuning(cls, base: Model) -> Self:
        """Go on from ``base``, with its network, annotator and vectors."""
        preset = Preset(
            architecture=base.config.architecture,
            schedule=FINE_TUNING,
            window=base.config.window,
            max_answer_tokens=base.config.max_answer_tokens,
        )
        return cls(preset.with_given(), base.annotator, base.vectors, base)

    def resumed(self, state: Checkpoint) -> Self:
        """Take the settings that were not given from the checkpoint."""
        job = replace(self, preset=self.preset.with_defaults(state.settings))
        if self.base and not state.settings.get("verifier"):  # as before there were two stages
            job = replace(job, base=self.base.without_verifier())
        was_bundled = state.inputs.get("base") in (BOTH_STAGES, FAST)
        if not (self.base and self.base.folder == BUNDLED and was_bundled):
            return job
        began = state.settings["starting model"], state.settings["annotator"]
        if began == (self.base.config.checksums[WEIGHTS], self.base.annotator.identity):
            return job
        # The run began from another release's model, whose weights are in the checkpoint.
        return replace(job, base=None, annotator=load_annotator(state.inputs["annotator"]))

    def fitted_to(self, data: PreparedDataset) -> Self:
        """Allow longer answers, if more than one in twenty of ``data``'s would not fit."""
        first, last = data.spans[data.spans[:, 0] >= 0].T
        needed = min(int(np.percentile(last + 1 - first, 95)), self.preset.window)
        limit = max(needed, self.preset.max_answer_tokens)
        return replace(self, preset=self.preset.with_settings(max_answer_tokens=limit))

    def network(self, data: PreparedDataset) -> Network:
        """Return the network as it is before the first step on ``data``."""
        if self.base:
            return stored_network(self.base, self.preset.architecture)
        architecture, seed = self.preset.architecture, self.preset.schedule.seed
        network = build_network(architecture, self.annotator.labels, self.vectors, seed)
        counts = np.bincount(
            np.concatenate([data.text(text).words for text in data.questions[:, 0]])
        )
        by_count = np.argsort(-counts, kind="stable")
        commonest = by_count[(counts[by_count] > 0) & (by_count != UNKNOWN)]
        network.tokens.tune(torch.from_numpy(np.r_[UNKNOWN, commonest]))
        return network

    def losses(self, teacher: TeacherOutputs | None = None) -> dict[str, nn.Module]:
        """Return the losses whose sum is minimised."""
        if teacher is None:
            return {"no_answer": NoAnswerLoss(), "span": SpanLoss()}
        width, seed = self.preset.architecture.width, self.preset.schedule.seed
        return {
            "no_answer": NoAnswerLoss(),
            "span": SpanLoss(0.5),
            "soft_targets": SoftTargetLoss(0.5),
            "hidden_states": HiddenStateLoss(width, teacher.n_components, seed),
        }

    def validator(self, examples: Sequence[Example], hardware: Hardware) -> Validator | None:
        """Return what scores the network on ``examples``, if there are any."""
        if not examples:
            return None
        data = prepare(examples, self.annotator, self.vectors)
        return Validator(data, self.vectors, self.preset, hardware)

    def check(self, examples: Sequence[Example]) -> None:
        """Refuse a job that cannot be done on ``examples``."""
        self.preset.check()
        self.preset.architecture.slot_sizes(self.annotator.labels)
        if self.base:
            self._check_base(self.base)
        if self.teacher and self.preset.architecture.network != "coattention":
            raise HoloQAError("only the default network can learn from a teacher")
        if not any(example.references for example in examples):
            raise HoloQAError("there is no question with an answer to train on")
        if self.preset.architecture.network == "drqa" and not all(
            one.references for one in examples
        ):
            raise HoloQAError("DrQA cannot learn unanswerable questions; use the default preset")

    def _check_base(self, base: Model) -> None:
        """Refuse what the base model's weights do not fit."""
        needed = vars(base.config.architecture) | _inputs(base)
        given = vars(self.preset.architecture) | _inputs(self)
        for name in needed:
            if given[name] != needed[name] and name not in ("dropout", "learn_fillers"):
                raise HoloQAError(
                    f"{name} is {reprlib.repr(given[name])}, but the base model has "
                    f"{reprlib.repr(needed[name])}; leave it out, or train from scratch"
                )


def _inputs(owner: Job | Model) -> dict[str, Any]:
    return {"vectors": owner.vectors.name, "the tag set": owner.annotator.labels}


def train(
    job: Job,
    examples: Data,
    folder: Path,
    *,
    validation: Sequence[Example] | None = None,
    monitor: Sequence[Example] = (),
    resume: bool = False,
    device: str | None = None,
    inputs: Mapping[str, str] | None = None,
) -> Checkpoint:
    """Train, and leave the model that did best on ``validation`` in ``folder``.

    :func:`holoqa.train` builds the job from names and paths, and calls this.

    :param validation: By default, documents held out from ``examples``.
    :param monitor: Is scored at each validation, as ``monitor_f1`` and ``monitor_exact_match``.
    :param resume: Whether to go on from the checkpoint in ``folder``, if it has one.
    :param inputs: Those names and paths, for the checkpoint to keep.
    :returns: The run's final state. Under ``torchrun``, only rank 0's is up to date.
    """
    hardware = Hardware.find(device)
    group = ProcessGroup.join(hardware)
    state = Checkpoint.find(folder, group) if resume else Checkpoint({})
    if state.settings:
        job = job.resumed(state)
    elif resume:
        group.notify(f"{folder} has no checkpoint to resume, so a new run begins")
    state.inputs |= {**(inputs or {}), "annotator": job.annotator.name}
    if job.base:
        state.inputs["base"] = job.base.name
    sources = read_sources(examples, group.notify)
    if validation is None:
        sources, validation = hold_out_sources(sources)
    trained_on = [example for part, _ in sources for example in part]
    job.check(trained_on)
    if job.base and job.base.verifier:  # both stages are asked these, but only at the very end
        for example in validation:
            with naming(example.id):
                check_question(example.question)
                check_context(example.context)
    with lock_folder(folder, resume) if group.is_main else nullcontext(), flushing_denormals():
        group.notify(
            f"Training on {_count(trained_on)}, validating on {_count(validation)} "
            f"({hardware}{f', {group.size} processes' if group.size > 1 else ''})"
        )
        if caveat := _no_estimate(trained_on, validation):
            group.notify(caveat)
        data = prepare_sources(sources, job.annotator, job.vectors)
        job = job.fitted_to(data)
        validator = job.validator(validation, hardware)
        teacher = TeacherOutputs(job.teacher, data) if job.teacher else None
        settings = _settings(job, state, data, validator, teacher)
        aim = f"resume {folder}" if state.settings else "join the run"
        state.settings = group.broadcast_json(state.settings or settings)
        state.check(settings, aim)
        if group.broadcast_json((folder / config_file.FILE_NAME).exists()):
            group.notify(f"The run in {folder} has already finished")
            return state

        network, schedule = job.network(data), job.preset.schedule
        data = data.with_unanswerable_weight(settings["unanswerable weight"])
        sampler = BatchSampler(data, job.vectors, job.preset, teacher, group)
        trainer = Trainer(network, job.losses(teacher), sampler, schedule, hardware, group)
        calibration = job.base.config.calibration if job.base else Calibration()
        refit = _can_refit(settings["starting model"], validator)
        validators = {"": validator, "monitor_": job.validator(monitor, hardware)}
        trainer.fit(lambda: _metrics(validators, network, calibration, refit), state, folder)
        if job.base and job.base.verifier:
            weight = settings["unanswerable weight"]
            graph = tune_verifier(
                job.base, sources, weight, validation, schedule, folder, hardware, group
            )
        if group.is_main:
            network.load_state_dict(state.best)
            if validator and refit:
                calibration = calibrate(network, validator, calibration)
            model = export_skimmer(job, network, calibration, data, folder)
            if job.base and job.base.verifier:
                model = _with_verifier(model, graph, job.base, validation, refit)
                state.both_stages = _before_and_after(job.base, model, validation)
                state.save(folder)
            save_model(model, network, model_card(job, state, caveat))
            discard_checkpoint(folder)
    group.barrier()  # for the model to be written
    return state


def _with_verifier(
    skimmer: Model, graph: bytes, base: Model, validation: Sequence[Example], refit: bool
) -> Model:
    """Join the two tuned stages, with ``base``'s scores or with newly fitted ones."""
    config = base.config.verifier
    assert config
    model = skimmer.with_verifier(graph, config)
    if not refit:
        return model
    return model.with_verifier(
        graph, replace(config, calibration=calibrate_both(model, validation))
    )


def _before_and_after(base: Model, tuned: Model, validation: Sequence[Example]) -> dict[str, float]:
    if not validation:
        return {}
    numbered = [replace(one, id=str(row)) for row, one in enumerate(validation)]
    before, after = (evaluate(numbered, reader=Reader(model)) for model in (base, tuned))
    return {"f1_before": before.f1, "f1": after.f1, "exact_match": after.exact_match}


def _can_refit(base: int | None, validator: Validator | None) -> bool:
    """Whether to fit a new calibration, and not to keep that of the ``base`` model."""
    held_out = validator.data.examples if validator else ()
    return base is None or sum(bool(one.references) for one in held_out) >= MIN_QUESTIONS


def _metrics(
    validators: Mapping[str, Validator | None],
    network: Network,
    calibration: Calibration,
    refit: bool,
) -> Metrics:
    """Return each validator's scores, under names that begin with its key."""
    metrics: dict[str, float | None] = {"exact_match": None, "f1": None}
    for prefix, validator in validators.items():
        if validator:
            scores = validator.scores(network, calibration, refit=refit)
            metrics |= {f"{prefix}exact_match": scores.exact_match, f"{prefix}f1": scores.f1}
    return metrics


def _count(examples: Sequence[Example]) -> str:
    if n_unanswerable := sum(not one.references for one in examples):
        return f"{len(examples):,} questions ({n_unanswerable:,} unanswerable)"
    return f"{len(examples):,} questions"


def _no_estimate(examples: Sequence[Example], validation: Sequence[Example]) -> str:
    """Say why validation gives no estimate of accuracy, or return "" if it does give one."""
    if not validation:
        return "No question was held out, so there is no estimate of accuracy."
    trained_on = {(one.question, one.context) for one in examples}
    if n_seen := sum((one.question, one.context) in trained_on for one in validation):
        return (
            f"{n_seen:,} of the {len(validation):,} validation questions are also in the training "
            "data, so their scores are no estimate of accuracy."
        )
    return ""


def _settings(
    job: Job,
    state: Checkpoint,
    data: PreparedDataset,
    validator: Validator | None,
    teacher: TeacherOutputs | None,
) -> dict[str, Any]:
    """Return everything that decides a run's result, as a checkpoint would give it back."""
    base = job.base.config.checksums[WEIGHTS] if job.base else state.settings.get("starting model")
    weight = 1 if _can_refit(base, validator) else _UNANSWERABLE_WEIGHT
    settings = job.preset.settings | {
        "unanswerable weight": state.settings.get("unanswerable weight", weight),
        "annotator": job.annotator.identity,
        "vectors": job.vectors.name,
        "starting model": base,
        "verifier": job.base.config.checksums.get(VERIFIER)
        if job.base and job.base.verifier
        else None,
        "teacher": teacher and teacher.checksum,
        "training data": str(data),
        "validation data": validator and str(validator.data),
    }
    return json.loads(json.dumps(settings))
