import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from holoqa import HoloQAError, Reader, evaluate
from holoqa.datasets.examples import Example, Reference
from holoqa.training.checkpoint import Checkpoint, lock_folder
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler

pytestmark = pytest.mark.usefixtures("quick_export")


def small(reader, preset="default", **schedule):
    settings = PRESETS[preset].with_network(width=32)
    settings = settings.with_schedule(**{"epochs": 2, "batch_size": 8} | schedule)
    return Job(settings, reader.model.annotator, reader.model.vectors)


def at_step(monkeypatch, step, action):
    """Let ``action`` meddle with the batch of one step."""
    batch = BatchSampler.batch

    def meddling(self, number):
        result = batch(self, number)
        if number == step:
            action(result)
        return result

    monkeypatch.setattr(BatchSampler, "batch", meddling)


def f1_of(folder, examples, min_score=0):
    return evaluate(examples, reader=Reader.load(folder), min_score=min_score).f1


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_reader_learns_from_scratch_and_keeps_its_best_weights(
    reader, toy_examples, tmp_path, device
):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    state = train(small(reader, epochs=25), toy_examples, tmp_path, device=device)
    assert f1_of(tmp_path, toy_examples) > 90
    log = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [record["epoch"] for record in log] == list(range(26))
    assert state.best_record["f1"] == max(record["f1"] for record in log)
    stored = load_file(tmp_path / "weights.safetensors")
    assert all(torch.equal(stored[name], tensor.cpu()) for name, tensor in state.best.items())


@pytest.mark.parametrize("preset", ["default", "holographic"])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    reader, toy_examples, tmp_path, monkeypatch, capsys, preset
):
    job, broken = small(reader, preset), tmp_path / "broken"
    unbroken = train(job, toy_examples, tmp_path / "unbroken", device="cpu")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_step(patch, 10, lambda _: os.kill(os.getpid(), signal.SIGINT))
        train(job, toy_examples, broken, device="cpu")
    assert "--resume" in capsys.readouterr().err
    assert Checkpoint.load(broken).step == 11

    with pytest.raises(HoloQAError, match="add --resume"):
        train(job, toy_examples, broken)
    with pytest.raises(HoloQAError, match=r"rate was 0\.00\d+ and is now 0\.5"):
        train(small(reader, preset, rate=0.5), toy_examples, broken, resume=True)
    with pytest.raises(HoloQAError, match=r"data was .* and is now"):
        train(job, toy_examples[1:], broken, resume=True)

    resumed = train(job, toy_examples, broken, resume=True, device="cpu")
    assert all(
        torch.equal(resumed.weights[name], tensor) for name, tensor in unbroken.weights.items()
    )
    for name in ("weights.safetensors", "reader.onnx", "config.json"):
        assert (broken / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_a_killed_run_resumes(toy_file, tmp_path, run_holoqa):
    arguments = ["train", toy_file, "--out", tmp_path, "--epochs", "8", "--from", "bundled"]
    with subprocess.Popen([sys.executable, "-m", "holoqa", *arguments]) as process:
        while process.poll() is None and not (tmp_path / "metrics.jsonl").exists():
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "config.json").exists()
    assert run_holoqa(*arguments, "--resume").returncode == 0
    assert Reader.load(tmp_path).ask("Who built it?", "Romans built it.", min_score=0)


def test_a_non_finite_loss_stops_with_the_last_good_checkpoint(
    reader, toy_examples, tmp_path, monkeypatch
):
    at_step(monkeypatch, 12, lambda batch: batch.inputs.passage.vectors.fill(float("nan")))
    with pytest.raises(HoloQAError, match="not finite at step 13"):
        train(small(reader), toy_examples, tmp_path)
    state = Checkpoint.load(tmp_path)
    assert state.step > 0
    assert all(tensor.isfinite().all() for tensor in state.weights.values())


def test_a_full_disk_leaves_the_last_checkpoint(reader, toy_examples, tmp_path, monkeypatch):
    def half_written(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(HoloQAError, match="No space left"):
        at_step(patch, 12, lambda _: patch.setattr(Path, "write_bytes", half_written))
        train(small(reader), toy_examples, tmp_path)
    assert Checkpoint.load(tmp_path).step > 0
    assert not list(tmp_path.glob(".partial*"))


def test_fine_tuning_teaches_the_bundled_model_something_new(reader, toy_examples, tmp_path):
    def with_article(example):  # a convention that SQuAD does not have
        answer = example.references[0]
        return replace(
            example, references=(Reference(f"has the code {answer.text}", answer.start - 13),)
        )

    examples, job = list(map(with_article, toy_examples)), Job.fine_tuning(reader.model)
    train(replace(job, preset=job.preset.with_schedule(batch_size=8)), examples, tmp_path)
    assert f1_of(None, examples) < 70 < 95 < f1_of(tmp_path, examples)


def test_unanswerable_questions_are_learned(reader, toy_examples, tmp_path):
    impossible = [
        replace(
            one, id=f"no-{one.id}", question=one.question.replace("code", "name"), references=()
        )
        for one in toy_examples
    ]
    train(small(reader, epochs=10, rate=0.01), toy_examples + impossible, tmp_path)
    assert f1_of(tmp_path, impossible, None) > 90
    assert f1_of(tmp_path, toy_examples, None) > 60


def test_a_model_keeps_its_own_vectors_and_refuses_another_annotator(
    toy_file, spacy_folder, tmp_path, run_holoqa
):
    pipeline, out = shutil.copytree(spacy_folder, tmp_path / "pipeline"), tmp_path / "model"
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("code 1 0 2\nunseen 0 3 4\n")
    options = ["--annotator", pipeline, "--vectors", vectors, "--epochs", 1]
    assert run_holoqa("train", toy_file, "--out", out, *options).returncode == 0
    vectors.unlink()
    own = Reader.load(out)
    assert own.model.vectors.matrix[own.annotate("unseen").encoded.words].tolist() == [[0, 3, 4]]
    assert own.ask("Which code?", "The code is 12.", min_score=0)

    meta = pipeline / "meta.json"
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"version": "9.9.9"}))
    with pytest.raises(HoloQAError, match=r"trained with the annotator .*9\.9\.9"):
        Reader.load(out)


@pytest.mark.parametrize("name", ["config.json", "notes.txt"])
@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_in_use_is_never_written_to(reader, toy_examples, tmp_path, name, resume):
    (tmp_path / name).write_text("mine")
    with pytest.raises(HoloQAError, match="choose another folder"):
        train(small(reader), toy_examples, tmp_path, resume=resume)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_two_runs_cannot_share_a_folder(reader, toy_examples, tmp_path):
    with lock_folder(tmp_path, resume=False), pytest.raises(HoloQAError, match="another run"):
        train(small(reader), toy_examples, tmp_path)


def test_long_answers_raise_the_limit_up_to_a_window(reader, tmp_path):
    examples = []
    for number in range(6):
        answer = f"clause {number} " + "and so on " * 200 + "ends"
        examples.append(Example(str(number), "What?", f"See: {answer}", (Reference(answer, 5),)))
    train(small(reader, epochs=1), examples, tmp_path)
    assert Reader.load(tmp_path).model.config.max_answer_tokens == 320


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"width": 64}, "width is 64, but the base model has 128"),
        ({"slots": ["pos"]}, "slots is"),
        ({"network": "fusion"}, "network is 'fusion'"),
        ({"width": 33}, "even"),
        ({"epochs": "2"}, "epochs must be above 0"),
        ({"batch_size": 2.5}, "whole number"),
        ({"optimiser": "sgd"}, "muon or adamw or adamax"),
        ({"lr": 0.1}, "no setting named 'lr'; choose from .*rate"),
    ],
)
def test_unsuitable_settings_are_refused_before_any_work(
    reader, toy_examples, tmp_path, settings, cause
):
    job = Job.fine_tuning(reader.model)
    with pytest.raises(HoloQAError, match=cause):
        job = replace(job, preset=job.preset.with_settings(**settings))
        train(job, toy_examples, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_fine_tuning_uses_the_dropout_that_it_is_given(reader):
    job = Job.fine_tuning(reader.model)
    job = replace(job, preset=job.preset.with_settings(dropout=0.25))
    assert job.network(None).dropout.p == 0.25


def test_a_handful_of_questions_leaves_the_bases_calibration(reader, toy_examples, tmp_path):
    # Labelled unanswerable, these would drive a refitted threshold above every score.
    validation = [replace(one, references=()) for one in toy_examples[:5]]
    job = Job.fine_tuning(reader.model)
    job = replace(job, preset=job.preset.with_schedule(epochs=1))
    train(job, toy_examples[5:], tmp_path / "few", validation=validation)
    assert Reader.load(tmp_path / "few").model.config.calibration == reader.model.config.calibration
    train(job, toy_examples[:6], tmp_path / "many", validation=2 * toy_examples[6:])
    assert (
        Reader.load(tmp_path / "many").model.config.calibration != reader.model.config.calibration
    )
