"""Each folder beside this file was written by the release whose formats it is named for."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import holoqa
from holoqa import HoloQAError, Reader
from holoqa.nn.networks import stored_network
from holoqa.reading.batch import Batch
from holoqa.text.annotators import load_annotator
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import bundled_vectors

pytestmark = pytest.mark.usefixtures("quick_export")

# How each release's run was to end: its network, dropout, rate and number of steps.
ENDS = {
    "format-1": ("fusion", 0.1, 0.01, 132),
    "format-2": ("coattention", 0.1, 0.003, 275),
    "format-3": ("coattention", 0.05, 0.005, 250),
}


@pytest.fixture(params=ENDS)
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


def rewritten(release, folder, tensors=(), **settings):
    """Copy a release's run, in its own format, with other settings or more tensors."""
    source = release / "run/checkpoint.safetensors"
    with safe_open(source, "pt") as file:
        metadata = file.metadata()
    run = json.loads(metadata["run"])
    run["settings"] |= settings
    metadata["run"] = json.dumps(run)
    save_file(load_file(source) | dict(tensors), folder / source.name, metadata)


def test_an_unfinished_run_goes_on_with_its_own_settings(release, toy_file, tmp_path, run_holoqa):
    folder = shutil.copytree(release / "run", tmp_path / "run")
    before, command = Checkpoint.load(folder), ("train", toy_file, "--out", folder, "--resume")
    assert "is now 0.0018" in run_holoqa(*command, "--rate", 0.0018).stderr  # today's default
    assert "network was" in run_holoqa(*command, "--preset", "paper").stderr
    assert run_holoqa(*command).returncode == 0
    after, built = Checkpoint.load(folder), Reader.load(folder).model.config.architecture
    assert (built.network, built.dropout, after.settings["rate"], after.step) == ENDS[release.name]
    assert after.history[: len(before.history)] == before.history
    assert after.history[-1]["loss"] < 2 * before.history[-1]["loss"]


def test_the_script_that_began_a_run_resumes_it(toy_examples, tmp_path):
    rewritten(Path(__file__).parent / "format-1", tmp_path)
    preset = PRESETS["default"].with_network(width=16, slots=("shape",))
    preset = preset.with_schedule(epochs=12, batch_size=8, rate=0.01)
    job = Job(preset, load_annotator(), bundled_vectors())
    with pytest.raises(HoloQAError, match=r"dropout was 0\.1"):
        given = replace(preset.with_network(network="fusion"), window=99)
        train(replace(job, preset=given), toy_examples, tmp_path, resume=True)
    assert train(job, toy_examples, tmp_path, resume=True).step == 132


def test_the_migration_fills_in_what_a_checkpoint_lacks(release, tmp_path):
    taught = {"optimiser:imitation.maps.0.bias": torch.ones(1)}
    rewritten(release, tmp_path, taught, **{"starting model": 660693383})
    state = Checkpoint.load(tmp_path)
    assert state.inputs == {"annotator": "builtin", "base": "bundled"}
    assert (state.settings["teacher"], state.settings["unanswerable weight"]) == (None, 1)
    assert "losses.hidden_states.maps.0.bias" in state.optimiser


def test_an_unfinished_fine_tuning_outlives_its_bundled_model(release, toy_examples, tmp_path):
    rewritten(release, tmp_path, **{"starting model": 1})
    with pytest.raises(HoloQAError, match="the base model has"):
        holoqa.train(toy_examples, tmp_path, base="bundled", resume=True)
    rewritten(release, tmp_path, **{"starting model": 3067571920})
    reader = holoqa.train(toy_examples, tmp_path, base="bundled", resume=True)
    assert holoqa.evaluate(toy_examples, reader=reader).f1 > 90
