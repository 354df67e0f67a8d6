"""Each folder beside this file was written by the release whose formats it is named for."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from holoqa import HoloQAError, Reader
from holoqa.nn.networks import stored_network
from holoqa.reading.batch import Batch
from holoqa.text.annotators import load_annotator
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import bundled_vectors

# What each release was told; all else was its default.
NARROW = PRESETS["default"].with_network(width=16, slots=("shape",))
GIVEN = {
    "format-1": NARROW.with_schedule(epochs=12, batch_size=8, rate=0.01),
    "format-2": NARROW.with_schedule(epochs=25, batch_size=8),
}
ENDS = {"format-1": ("fusion", 132), "format-2": ("coattention", 275)}


@pytest.fixture(params=GIVEN)
def release(request):
    return Path(__file__).parent / request.param


def test_a_model_answers_as_it_did(release, toy_examples):
    reader = Reader.load(release / "model")
    expected = json.loads((release / "answers.json").read_text())
    for example, (text, score) in zip(toy_examples[:6], expected, strict=True):
        (found,) = reader.ask(example.question, example.context)
        assert (found.answer, found.score) == (text, pytest.approx(score, abs=0.005))


@torch.no_grad()
def test_its_weights_still_make_the_network_that_its_graph_came_from(release):
    reader = Reader.load(release / "model")
    texts = "What is the code of the mill?", "The mill has the code 321. A tower has the code 9."
    batch = Batch.of([[reader.annotate(text).encoded for text in texts]], reader.model.vectors)
    start, end, _ = map(torch.tensor, reader.model.graph(batch.named()))
    prediction = stored_network(reader.model)(batch)
    torch.testing.assert_close(prediction.start.exp(), start.exp(), atol=0.03, rtol=0)
    torch.testing.assert_close(prediction.end.exp(), end.exp(), atol=0.03, rtol=0)


def test_a_model_can_be_fine_tuned(release, toy_file, tmp_path, run_holoqa):
    options = "--from", release / "model", "--epochs", 1
    result = run_holoqa("train", toy_file, "--out", tmp_path, *options)
    assert "F1 was 100.00 before" in result.stdout


@pytest.mark.parametrize("saved_again", [False, True])
def test_an_unfinished_run_goes_on_with_the_defaults_of_its_day(
    release, saved_again, toy_examples, tmp_path
):
    folder = shutil.copytree(release / "run", tmp_path / "run")
    before, preset = Checkpoint.load(folder), GIVEN[release.name]
    if saved_again:
        before.save(folder)
    job = Job(preset, load_annotator(), bundled_vectors())
    with pytest.raises(HoloQAError, match="width was 16"):
        train(replace(job, preset=preset.with_network(width=32)), toy_examples, folder, resume=True)
    after = train(job, toy_examples, folder, resume=True, device="cpu")
    assert (Reader.load(folder).model.config.architecture.network, after.step) == ENDS[release.name]
    assert after.history[: len(before.history)] == before.history
    assert after.history[-1]["loss"] < 2 * before.history[-1]["loss"]


def test_an_unfinished_fine_tuning_outlives_its_bundled_model(
    release, reader, toy_examples, tmp_path
):
    state = Checkpoint.load(release / "run")
    state.settings |= {"starting model": 3067571920, "dropout": 0.15}
    state.save(tmp_path)
    preset = GIVEN[release.name].with_network(width=reader.model.config.architecture.width)
    job = replace(Job.fine_tuning(reader.model), preset=preset)
    assert train(job, toy_examples, tmp_path, resume=True, device="cpu").history[-1]["f1"] == 100
    config = Reader.load(tmp_path).model.config
    assert (config.annotator, config.mends_typos) == ("builtin", False)


def test_another_models_fine_tuning_is_not_taken_for_the_bundled_ones(
    release, reader, toy_examples, tmp_path
):
    state = Checkpoint.load(release / "run")
    state.settings["starting model"] = 1
    state.save(tmp_path)
    job = Job(GIVEN[release.name], load_annotator(), bundled_vectors(), reader.model)
    with pytest.raises(HoloQAError, match="starting model was 1"):
        train(job, toy_examples, tmp_path, resume=True)


def test_a_new_run_is_not_given_former_defaults(toy_examples, tmp_path):
    preset = NARROW.with_schedule(epochs=1)
    job = Job(preset.with_schedule(rate=0.003), load_annotator(), bundled_vectors())
    train(job, toy_examples, tmp_path, device="cpu")
    with pytest.raises(HoloQAError, match=r"rate was 0\.003"):
        train(replace(job, preset=preset), toy_examples, tmp_path, resume=True)
