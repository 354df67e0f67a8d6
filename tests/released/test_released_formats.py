"""Each folder beside this file was written by the release whose formats it is named for."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from holoqa import HoloQAError, Reader
from holoqa.nn.networks import predict, stored_network
from holoqa.reading.batch import Batch
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS

FIRST = Path(__file__).parent / "format-1"
PRESET = (
    PRESETS["default"]
    .with_network(width=16, slots=("shape",))
    .with_schedule(epochs=12, batch_size=8, rate=0.01)
)


def test_a_model_answers_as_it_did(toy_examples):
    reader, expected = (
        Reader.load(FIRST / "model"),
        json.loads((FIRST / "answers.json").read_text()),
    )
    for example, (text, score) in zip(toy_examples[:6], expected, strict=True):
        (found,) = reader.ask(example.question, example.context)
        assert (found.answer, found.score) == (text, pytest.approx(score, abs=0.005))


@torch.no_grad()
def test_its_weights_still_make_the_network_that_its_graph_came_from():
    reader = Reader.load(FIRST / "model")
    texts = "What is the code of the mill?", "The mill has the code 321. A tower has the code 9."
    batch = Batch.of([[reader.annotate(text).encoded for text in texts]], reader.model.vectors)
    start, end, _ = map(torch.tensor, reader.model.graph(batch.named()))
    prediction = predict(stored_network(reader.model), batch)
    torch.testing.assert_close(prediction.start.exp(), start.exp(), atol=0.03, rtol=0)
    torch.testing.assert_close(prediction.end.exp(), end.exp(), atol=0.03, rtol=0)


def test_a_model_can_be_fine_tuned(toy_file, tmp_path, run_holoqa):
    options = "--from", FIRST / "model", "--epochs", 1
    result = run_holoqa("train", toy_file, "--out", tmp_path, *options)
    assert "F1 was 100.00 before" in result.stdout


def test_an_unfinished_run_goes_on_with_its_own_network(reader, toy_examples, tmp_path):
    folder = shutil.copytree(FIRST / "run", tmp_path / "run")
    before, job = Checkpoint.load(folder), Job(PRESET, reader.model.annotator, reader.model.vectors)
    with pytest.raises(HoloQAError, match="width was 16"):
        train(replace(job, preset=PRESET.with_network(width=32)), toy_examples, folder, resume=True)
    after = train(job, toy_examples, folder, resume=True, device="cpu")
    assert (before.step, after.step) == (101, 132)
    assert after.history[: len(before.history)] == before.history
    assert after.history[-1]["loss"] < 2 * before.history[-1]["loss"]
    assert Reader.load(folder).model.config.architecture.network == "fusion"


def test_an_unfinished_fine_tuning_outlives_its_bundled_model(reader, toy_examples, tmp_path):
    state = Checkpoint.load(FIRST / "run")
    state.settings |= {"starting model": 3067571920, "dropout": 0.15}
    state.save(tmp_path)
    job = replace(Job.fine_tuning(reader.model), preset=PRESET)
    assert train(job, toy_examples, tmp_path, resume=True, device="cpu").history[-1]["f1"] == 100
