import json
import os
import signal
from dataclasses import replace

import pytest

import holoqa
from holoqa import Reader
from holoqa.datasets.examples import Example, Reference
from holoqa.training import job
from holoqa.training.excerpts import ExcerptSampler

pytestmark = pytest.mark.usefixtures("quick_export")
BRIDGE = "The bridge opened in 1964."


def with_verb(example):
    """Follow a convention that SQuAD does not have."""
    (answer,) = example.references
    return replace(
        example, references=(Reference(f"has the code {answer.text}", answer.start - 13),)
    )


def test_both_stages_learn_something_new_and_still_refuse(reader, toy_examples, tmp_path):
    examples = list(map(with_verb, toy_examples))
    tuned = holoqa.train(examples, tmp_path, base=reader, batch_size=8, epochs=3)
    skimmer = Reader(tuned.model.without_verifier())
    before, *after = (holoqa.evaluate(examples, reader=one).f1 for one in (reader, tuned, skimmer))
    assert before < 70 < 95 < min(after)
    assert tuned.ask("When did the bridge open?", BRIDGE)
    assert not tuned.ask("When did the tunnel open?", BRIDGE)
    assert "With the verifier, which was tuned too" in (tmp_path / "README.md").read_text()
    assert [path.name for path in (tmp_path / "verifier").iterdir()] == ["metrics.jsonl"]


def test_a_run_that_stops_in_the_second_stage_resumes(reader, toy_examples, tmp_path, monkeypatch):
    given = {"base": reader, "validation": (), "epochs": 1, "batch_size": 4, "device": "cpu"}
    examples, batch = toy_examples[:9], ExcerptSampler.batch
    unbroken = holoqa.train(examples, tmp_path / "unbroken", **given).model.config

    def interrupting(self, step):
        if step == 1:
            os.kill(os.getpid(), signal.SIGINT)
        return batch(self, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ExcerptSampler, "batch", interrupting)
        holoqa.train(examples, tmp_path / "broken", **given)
    assert not (tmp_path / "broken/config.json").exists()
    resumed = holoqa.train(examples, tmp_path / "broken", validation=(), resume=True, device="cpu")
    assert resumed.model.config == unbroken
    assert unbroken.checksums["verifier.onnx"] != reader.model.config.checksums["verifier.onnx"]


def test_scores_are_refitted_on_awkward_contexts(reader, toy_examples, tmp_path, monkeypatch):
    table = "# Stock\n\n| Item | Code |\n| --- | --- |\n| Bolt | 17 |\n| Nut | 42 |"
    long = "Rain fell all day. " * 200 + "The nut has the code 42."
    awkward = [
        Example(
            str(row), "What is the code of the nut?", text, (Reference(answer, text.index(answer)),)
        )
        for row, (text, answer) in enumerate(
            [(table, "42"), (table, "| Code"), (long, "42"), (long, long[19:].strip())]
        )
    ]
    awkward.append(Example("none", "What is the code of the screw?", table, ()))
    monkeypatch.setattr(job, "MIN_QUESTIONS", 5)
    validation = toy_examples[:6] + awkward
    tuned = holoqa.train(awkward, tmp_path, base=reader, validation=validation, epochs=1)
    assert tuned.model.calibration != reader.model.calibration
    assert tuned.ask("What is the code of the bolt?", table)[0].answer == "17"


def test_the_fast_model_is_tuned_alone(toy_examples, tmp_path):
    holoqa.train(toy_examples[:9], tmp_path, base="fast", epochs=1)
    assert json.loads((tmp_path / "config.json").read_text())["verifier"] is None
    assert not list(tmp_path.glob("verifier*"))
