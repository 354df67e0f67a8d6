import os
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from holoqa import HoloQAError
from holoqa.nn.networks import as_tensors
from holoqa.text.tokeniser import tokenise
from holoqa.training import distillation
from holoqa.training.data import prepare
from holoqa.training.distillation import HiddenStateLoss, TeacherOutputs, cache_teacher_outputs
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler

pytestmark = pytest.mark.usefixtures("quick_export")

PRESET = PRESETS["default"].with_network(width=32).with_schedule(batch_size=8, rate=0.01)


@pytest.fixture(scope="module")
def teacher(reader, toy_examples, tmp_path_factory):
    """Its states spell out each word's row, and it points just before the reference answer."""
    logits, rows, lengths = [], [], []
    for one in toy_examples:
        question, (context, starts, _) = tokenise(one.question)[0], tokenise(one.context)
        logits += [0] * len(question) + list(20 * np.roll(starts == one.references[0].start, -1))
        rows += list(reader.model.vectors.rows(question + context))
        lengths.append((len(question), len(context)))
    states = (np.array(rows)[:, None, None] + np.arange(4)[:, None] + np.arange(3)) % 49 - 24
    folder = tmp_path_factory.mktemp("teacher")
    np.save(folder / "logits.npy", np.array([logits, logits], np.float16).T)
    np.save(folder / "states.npy", states.astype(np.int8))
    np.save(folder / "lengths.npy", lengths)
    return folder


@pytest.fixture
def job(reader, teacher):
    return Job(PRESET, reader.model.annotator, reader.model.vectors, teacher=teacher)


def test_targets_follow_their_tokens_through_cropping_and_padding(job, toy_examples):
    data = prepare(toy_examples, job.annotator, job.vectors)
    preset = PRESET.with_schedule(cropped_passages=0.6, casual_questions=0.5, word_dropout=0)
    sampler = BatchSampler(data, job.vectors, preset, TeacherOutputs(job.teacher, data))
    for step in range(sampler.steps_per_epoch):
        batch = sampler.batch(step)
        targets, rows = batch.teacher, np.flatnonzero(batch.spans[:, 0] >= 0)
        assert targets.rows.tolist() == rows.tolist()
        assert (targets.logits.argmax(-1) == batch.spans[rows] - 1).all()
        for side in ("question", "passage"):
            words, states = getattr(batch.inputs, side).words[rows], getattr(targets, side)
            assert (states[:, :, 0, 0] == words % 49 - 24)[words > 0].all()


def test_a_reader_learns_the_teachers_states(job, toy_examples, tmp_path):
    errors = []

    def note(module, arguments, error):
        if isinstance(module, HiddenStateLoss):
            errors.append(error.item() / np.interp(arguments[-1], [0, 1], [180, 40]))

    job = replace(job, preset=PRESET.with_schedule(epochs=4))
    with torch.nn.modules.module.register_module_forward_hook(note):
        train(job, toy_examples, tmp_path, validation=toy_examples[:1], device="cpu")
    # Guessing the mean would leave the states' variance, 1/3, for each of 60 taught pairs.
    assert sum(errors[-len(errors) // 4 :]) / 60 < 0.15


@torch.no_grad()
def test_the_span_loss_is_half_the_references_and_half_the_teachers(job, toy_examples):
    data = prepare(toy_examples, job.annotator, job.vectors)
    preset = PRESET.with_schedule(wrong_passages=0, unrelated_snippets=0)
    batch = as_tensors(
        BatchSampler(data, job.vectors, preset, TeacherOutputs(job.teacher, data)).batch(0)
    )
    network = job.network(data).eval()
    prediction, expected = network(batch.inputs), 0
    for side, logits in enumerate((prediction.start, prediction.end)):
        taught = (batch.teacher.logits[:, side] / 2).softmax(-1)
        expected += cross_entropy(logits, batch.spans[:, side]) / 2
        expected += 4 * cross_entropy(logits / 2, taught) / 2
    expected -= prediction.answerable.sigmoid().log().mean()
    losses = job.losses(TeacherOutputs(job.teacher, data))
    del losses["hidden_states"]
    total = sum(loss(prediction, batch, 0) for loss in losses.values())
    torch.testing.assert_close(batch.weight * total, expected)


def test_a_taught_run_resumes_exactly(job, toy_examples, tmp_path, monkeypatch):
    job = replace(job, preset=PRESET.with_schedule(epochs=1))
    settings = {"validation": toy_examples[:3], "resume": True, "device": "cpu"}
    unbroken, batch = (
        train(job, toy_examples, tmp_path / "unbroken", **settings),
        BatchSampler.batch,
    )

    def interrupting(self, step):
        if step == 4:
            os.kill(os.getpid(), signal.SIGTERM)
        return batch(self, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BatchSampler, "batch", interrupting)
        train(job, toy_examples, tmp_path / "broken", **settings)
    with pytest.raises(HoloQAError, match=r"teacher was \d+ and is now None"):
        train(replace(job, teacher=None), toy_examples, tmp_path / "broken", **settings)
    resumed = train(job, toy_examples, tmp_path / "broken", **settings)
    torch.testing.assert_close(resumed.weights, unbroken.weights, atol=0, rtol=0)


def test_an_unsuitable_teacher_is_refused(job, toy_examples, tmp_path):
    with pytest.raises(HoloQAError, match="other questions"):
        train(job, toy_examples[1:], tmp_path, validation=toy_examples[:1])
    with pytest.raises(HoloQAError, match="lacks a teacher"):
        train(replace(job, teacher=tmp_path / "nowhere"), toy_examples, tmp_path)
    wide = shutil.copytree(job.teacher, tmp_path / ".wide")
    np.save(wide / "states.npy", np.load(wide / "states.npy").astype(np.float32))
    with pytest.raises(HoloQAError, match="int8"):
        train(replace(job, teacher=wide), toy_examples, tmp_path, validation=toy_examples[:1])
    with pytest.raises(HoloQAError, match="default network"):
        train(replace(job, preset=PRESETS["baseline"]), toy_examples, tmp_path)


def test_cached_outputs_are_found_by_content(job, toy_examples, tmp_path, monkeypatch):
    logits, states, lengths = (
        np.load(job.teacher / f"{name}.npy") for name in ("logits", "states", "lengths")
    )
    ends, labelled = lengths.sum(1).cumsum()[:-1], []
    outputs = zip(np.split(logits, ends), np.split(states, ends), strict=True)
    outputs = dict(zip(toy_examples, outputs, strict=True))

    def label(example):
        labelled.append(example)
        return outputs[example]

    monkeypatch.setattr(distillation, "_SHARD_SIZE", 16)
    data = prepare(toy_examples, job.annotator, job.vectors)
    cache_teacher_outputs(tmp_path, toy_examples[:19:-1], label)
    with pytest.raises(HoloQAError, match="output for 20 question"):
        TeacherOutputs(tmp_path, data)
    cache_teacher_outputs(tmp_path, toy_examples, label)
    assert labelled[40:] == toy_examples[:20]

    cached, listed = (
        BatchSampler(data, job.vectors, PRESET, TeacherOutputs(folder, data)).batch(0).teacher
        for folder in (tmp_path, job.teacher)
    )
    np.testing.assert_equal(vars(cached), vars(listed))
    monkeypatch.setattr(distillation, "TOKENISER_VERSION", 0)
    assert cache_teacher_outputs(tmp_path, toy_examples[:3], label) == 3
