import json
import shutil

import pytest
import torch

from holoqa import HoloQAError, Reader
from holoqa.datasets.files import read_dataset
from holoqa.datasets.metrics import score
from holoqa.nn.networks import stored_network
from holoqa.reading.predicting import predict
from holoqa.training.calibration import Validator
from holoqa.training.data import prepare
from holoqa.training.distributed import Hardware
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import BUNDLED


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "model", ignore=shutil.ignore_patterns("vectors.*"))


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_copied_model_answers_alike(folder, reader):
    pair = "Who built it?", "Romans built it."
    assert Reader.load(folder).ask(*pair) == reader.ask(*pair)


@pytest.mark.parametrize(
    "name", ["config.json", "reader.onnx", "quick-tagger.onnx", "weights.safetensors"]
)
@pytest.mark.parametrize(
    "damage", [lambda path: path.write_bytes(path.read_bytes()[:99]), lambda path: path.unlink()]
)
def test_a_truncated_or_missing_file_is_named(folder, name, damage):
    damage(folder / name)
    with pytest.raises(HoloQAError, match=name):
        Reader.load(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 99}, "upgrade holoqa"),
        ({"format": None, "model_type": "bert"}, "not a holoqa model"),
        ({"annotator_identity": "builtin 000"}, "trained with the annotator builtin 000"),
        ({"architecture": 3}, "damaged"),
        ({"window": "wide"}, "damaged"),
    ],
)
def test_a_foreign_or_newer_model_is_refused(folder, changes, cause):
    edit_config(folder, **changes)
    with pytest.raises(HoloQAError, match=cause):
        Reader.load(folder)


def test_the_bundled_model_beats_the_paper_and_onnx_matches_torch(reader, shared):
    examples, model = read_dataset(shared / "data/dev-v1.1.json.gz").examples[::3], reader.model
    through_onnx = score(examples, dict(predict(reader, examples, min_score=0)))
    assert through_onnx.f1 >= 83
    assert through_onnx.exact_match > 66.70  # the paper's

    data = prepare(examples, model.annotator, model.vectors)
    float32 = Hardware(torch.device("cpu"), bfloat16=False)
    validator = Validator(data, model.vectors, PRESETS["default"], float32)
    through_torch = validator.scores(stored_network(model), model.config.calibration, refit=False)
    assert through_onnx.f1 == pytest.approx(through_torch.f1, abs=0.3)
