import json
from dataclasses import asdict

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from holoqa import Reader, evaluate
from holoqa.datasets.metrics import score
from holoqa.nn.networks import build_network
from holoqa.paper.experiments import arm_task, choose_runs
from holoqa.paper.records import VARIANTS, Run
from holoqa.paper.study import Study, closest_vectors, lower_cased
from holoqa.paper.timing import training_flops
from holoqa.reading.batch import Batch, Encoded
from holoqa.text.annotators import load_annotator
from holoqa.training.distributed import Hardware
from holoqa.training.presets import PRESETS
from holoqa.vectors.table import WordVectors, bundled_vectors

pytestmark = pytest.mark.usefixtures("quick_export")


@pytest.fixture
def reproduce(run_holoqa, toy_file, tmp_path):
    few = tmp_path / "few.jsonl"
    few.write_text("\n".join(toy_file.read_text().splitlines()[:9]))
    given = ["--data", few, "--dev", toy_file, "--annotator", "builtin", "--device", "cpu"]
    return lambda *options: run_holoqa("reproduce", "--out", tmp_path / "out", *given, *options)


@pytest.fixture
def study(toy_examples, tmp_path):
    def make(budget):
        return Study(
            out=tmp_path,
            budget=budget,
            examples=toy_examples[:45],
            dev_examples=toy_examples[45:],
            annotator=load_annotator(),
            vectors=bundled_vectors(),
            hardware=Hardware.find("cpu"),
        )

    return make


def test_a_tiny_reproduction(reproduce, toy_examples, tmp_path):
    options = "--epochs", 1, "--seeds", 1, "--only", "arms/baseline,arms/paper,ablations,sentences"
    done = reproduce(*options, "--only", "timing")
    assert done.returncode == 0, done.stderr
    assert "| paper - baseline | F1 |" in done.stdout

    out = tmp_path / "out"
    results = json.loads((out / "results.json").read_text())["short"]
    assert (out / "report.html").read_text(encoding="utf-8").count("<img") == 4
    for part in ("ablations", "sentences"):
        assert list(results[part]["systems"]) == list(VARIANTS[part])
    logs = results.pop("curves")
    assert all(part["used"]["vectors"] == bundled_vectors().name for part in results.values())
    assert list(results["timing"]["steps"]["float32"]) == list(VARIANTS["arms"])

    (paper,) = results["arms"]["systems"]["paper"]["runs"]
    assert (paper["input_width"], paper["parameters"]) == (604, 4_045_245)
    (epoch,) = map(json.loads, (out / "short/paper.jsonl").read_text().splitlines())
    assert (list(epoch), epoch["epoch"]) == (["epoch", "loss", "f1", "exact_match"], 1)
    assert (list(logs), logs["paper"]) == (["baseline", "paper"], [[epoch]])
    predictions = json.loads((out / "short/scores/arms/paper-1013.json").read_text())["predictions"]
    assert paper["f1"] == pytest.approx(score(toy_examples, predictions).f1)
    reader = Reader.load(out / "short/paper-1013")
    assert paper["f1"] == pytest.approx(evaluate(toy_examples, reader=reader).f1)

    again = reproduce(*options)
    assert "Running" not in again.stderr
    assert again.stdout == done.stdout == reproduce("--only", "report").stdout
    refused = reproduce("--epochs", 2, "--only", "arms/holographic")
    assert refused.returncode == 2
    assert "epochs was 1.0 and is now 2.0" in refused.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--only", "arm"), "choose from arms, ablations, sentences, timing"),
        (("--only", "arms/paper-1014"), "choose from arms/baseline-1013"),
        (("--epochs", 0), "epochs must be above 0"),
        (("--seeds", 0), "--seeds"),
        (("--budget", "long"), "--budget"),
        (("--device", "abacus"), "no device named"),
    ],
)
def test_reproduce_refuses(reproduce, options, cause):
    done = reproduce(*options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


def test_runs_are_chosen_by_part_system_or_seed():
    def chosen(*only, n_seeds=None):
        return list(map(str, choose_runs(only, n_seeds)))

    assert len(chosen()) == 4 + 2 * 10 + 2 * 3 + 1
    assert chosen("ablations/dep") == ["ablations/dep-1013", "ablations/dep-1014"]
    assert chosen("arms/paper-1015", "arms/paper-1015", n_seeds=3) == ["arms/paper-1015"]


def test_the_budgets_are_the_documented_schedules(study):
    run, preset = Run("arms", "paper", 1013), PRESETS["paper"]
    assert arm_task(study("full"), run).own == asdict(preset)
    short = preset.with_schedule(
        epochs=2, rate=0.004, warmup_steps=100, decay_share=0.6, validations_per_epoch=2
    )
    assert arm_task(study("short"), run).own == asdict(short)


def test_the_vocabulary_counts_written_texts_only(study, toy_examples):
    texts = {text for one in toy_examples for text in (one.question, one.context)}
    triples = {
        (row, *tags[:2])
        for tokens in load_annotator().annotate(texts)
        for row, tags in zip(bundled_vectors().rows(tokens.words), tokens.tags, strict=True)
    }
    assert len(study("short").distinct_tokens(("pos", "ent"))) == len(triples)


def test_flops_agree_with_torchs_count():
    annotator, vectors = load_annotator(), bundled_vectors()
    network = build_network(PRESETS["baseline"].architecture, annotator.labels, vectors)
    texts = annotator.annotate(["Who built it?", "The old mill was built by monks in 1204."])
    question, passage = (Encoded.of(tokens, vectors) for tokens in texts)
    # The counter cannot see inside the fused LSTM kernel.
    with pytest.MonkeyPatch.context() as patch, FlopCounterMode(display=False) as counter:
        patch.setattr(torch.backends.mkldnn, "enabled", False)
        network(Batch.of([(question, passage)], vectors))
    counted = training_flops(network, np.array([len(question)]), np.array([len(passage)]))
    assert counted == 3 * counter.get_total_flops()


def test_lower_cased_look_up_is_named():
    cased = WordVectors.of("mine", ["sprint", "Sprint"], np.eye(2))
    lower = lower_cased(cased)
    assert (cased.rows(["Sprint"]), lower.rows(["Sprint"])) == (3, 2)
    assert lower.name == "mine, lower-cased look-up"
    assert lower_cased(bundled_vectors()) is bundled_vectors()


def test_glove_is_taken_once_it_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOQA_CACHE", str(tmp_path))
    assert closest_vectors() == "bundled"
    glove = tmp_path / "glove" / "glove.840B.300d.zip"
    glove.parent.mkdir()
    glove.touch()
    assert closest_vectors() == str(glove)
