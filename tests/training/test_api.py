import importlib.metadata
import os
import random
import signal
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from torch import nn

import holoqa
from holoqa import HoloQAError, Source
from holoqa.datasets.examples import Reference
from holoqa.datasets.files import read_dataset, write_examples
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.distributed import Hardware
from holoqa.training.presets import Schedule
from holoqa.training.sampler import BatchSampler
from holoqa.training.trainer import Trainer

pytestmark = pytest.mark.usefixtures("quick_export")


def test_the_version_is_the_packages():
    assert holoqa.__version__ == importlib.metadata.version("holoqa")


def test_torch_is_needed_only_once_training_starts():
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from holoqa import Source, evaluate, train\n"
        "print('imported'); train('data', 'out')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "imported\n"
    assert result.stderr.strip().endswith('pip install ".[train]"')


def test_files_and_examples_train_as_weighted_sources(toy_examples, tmp_path):
    write_examples(tmp_path / "first.jsonl", toy_examples[:30])
    data = [str(tmp_path / "first.jsonl"), Source(iter(toy_examples[30:]), weight=3)]
    settings = {"width": 16, "epochs": 1, "batch_size": 10}
    settings |= {"wrong_passages": 0, "unrelated_snippets": 0}
    reader = holoqa.train(data, str(tmp_path / "run"), validation=(), **settings)
    assert reader.model.config.architecture.width == 16
    assert Checkpoint.load(tmp_path / "run").step == (30 + 3 * 30) / 10
    card = (tmp_path / "run/README.md").read_text()
    assert "60 questions" in card
    assert not any(ours in card for ours in ("SQuAD", "CC BY", "MIT", "starting weights"))


def test_bad_data_is_refused(toy_examples, tmp_path):
    misplaced = replace(toy_examples[0], references=(Reference("mill", 0),))
    for data, cause in [([{"question": "?"}], "a path or examples"), ([misplaced], "its offset")]:
        with pytest.raises(HoloQAError, match=cause):
            holoqa.train(data, tmp_path)
    with pytest.raises(HoloQAError, match="weight must be above 0"):
        Source(toy_examples, weight=0)


def test_a_set_too_small_to_split_has_no_estimate(toy_examples, tmp_path, run_holoqa):
    write_examples(few := tmp_path / "few.jsonl", toy_examples[:4])
    options = "--from", "bundled", "--epochs", 1
    result = run_holoqa("train", few, "--out", tmp_path / "a", *options)
    card = (tmp_path / "a/README.md").read_text()
    assert all("no estimate" in text for text in (result.stdout, result.stderr, card))
    assert "after 1.00 epochs" in card
    assert "The starting weights, from holoqa's bundled reader" in card
    result = run_holoqa("train", few, "--out", tmp_path / "b", "--dev", few, *options)
    assert "4 of the 4 validation questions are also in the training data" in result.stderr


def test_a_run_resumes_from_anywhere_with_nothing_given(toy_examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_examples(tmp_path / "dev.jsonl", toy_examples[:3])
    given = {"base": "bundled", "validation": "dev.jsonl", "epochs": 2, "batch_size": 8, "seed": 0}
    examples, batch = toy_examples[3:18], BatchSampler.batch
    holoqa.train(examples, "unbroken", device="cpu", **given)

    def interrupting(self, step):
        if step == 1:
            os.kill(os.getpid(), signal.SIGINT)
        return batch(self, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BatchSampler, "batch", interrupting)
        holoqa.train(examples, "broken", device="cpu", **given)
    monkeypatch.chdir("broken")
    with pytest.raises(HoloQAError, match="epochs was 2 and is now 6"):  # which is the default
        holoqa.train(examples, ".", resume=True, epochs=6)
    holoqa.train(examples, ".", resume=True, device="cpu")
    for name in ("config.json", "README.md"):
        assert (tmp_path / "broken" / name).read_text() == (
            tmp_path / "unbroken" / name
        ).read_text()


@dataclass
class Digits:
    inputs: np.ndarray
    weight: float = 1 / 32


class RandomDigits:
    steps_per_epoch = 60

    def batch(self, step):
        return Digits(np.random.default_rng(step).integers(10, size=(32, 5)))


class LargestDigitLoss(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(32, 10)

    def forward(self, output, batch, progress):
        logits, largest = self.head(output[:, 0]), batch.inputs.amax(1)
        return nn.functional.cross_entropy(logits, largest, reduction="sum")


def test_a_transformer_trains_in_the_same_loop(tmp_path):
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(32, 2, 32, dropout=0, batch_first=True)
    network, loss = nn.Sequential(nn.Embedding(10, 32), layer), LargestDigitLoss()
    schedule, hardware = Schedule(epochs=2, rate=0.02), Hardware(torch.device("cpu"), False)
    digits = torch.randint(10, (200, 5))

    def validate():
        accuracy = (loss.head(network(digits)[:, 0]).argmax(1) == digits.amax(1)).float().mean()
        return dict.fromkeys(("f1", "exact_match"), 100 * accuracy.item())

    trainer = Trainer(network, {"largest": loss}, RandomDigits(), schedule, hardware)
    trainer.fit(validate, Checkpoint({}), tmp_path)
    history = Checkpoint.load(tmp_path).history
    assert history[0]["f1"] < 50 < 95 < history[-1]["f1"]


@pytest.mark.parametrize("seed", range(3))
def test_fifty_questions_do_not_teach_a_model_to_refuse(shared, reader, tmp_path, seed):
    def sample(name, count):
        return random.Random(seed).sample(read_dataset(shared / "data" / name).examples, count)

    def refused(model):
        return 100 * np.mean([not found for found in model.ask_many(pairs)])

    pairs = [(one.question, one.context) for one in sample("dev-v1.1.json.gz", 300)]
    examples = sample("train-v1.1.json.gz", 35)
    examples += sample("train/squad2-original-unanswerable.json.gz", 15)
    assert refused(holoqa.train(examples, tmp_path, reader, seed=seed)) < refused(reader) + 10
