import json
import os
import pickle
import shutil
import signal
from dataclasses import replace

import pytest
import torch

import holoqa
from holoqa import Collection, HoloQAError, Reader
from holoqa.datasets.examples import Example, Reference
from holoqa.nn.networks import stored_network
from holoqa.nn.transformer import VerifierNetwork
from holoqa.nn.transformer_export import export_verifier
from holoqa.reading.calibration import Calibration
from holoqa.reading.config import VerifierConfig
from holoqa.reading.encoding import OWN_SLOTS, TAG_SLOTS
from holoqa.reading.model import Model
from holoqa.reading.verifier import Verifier
from holoqa.text.tokeniser import tokenise
from holoqa.training import job
from holoqa.training.excerpts import ExcerptSampler
from holoqa.training.export import save_model

pytestmark = pytest.mark.usefixtures("quick_export")
MILL = "What is the code of the mill?"
CODES = "The mill has the code 321. The tower has the code 654."
FILLER = "Rain fell all day. " * 200


@pytest.fixture(scope="module")
def untrained(toy_examples, tmp_path_factory):
    """The fast model with a very small verifier, whose weights are random."""
    skimmer, folder = Model.load("fast"), tmp_path_factory.mktemp("untrained")
    text = " ".join(f"{one.question} {one.context}" for one in toy_examples)
    words = sorted(word for word in set(tokenise(text.lower())[0]) if not word.isdigit())
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words]
    slots = {slot: len(skimmer.annotator.labels[slot]) for slot in TAG_SLOTS} | OWN_SLOTS
    torch.manual_seed(0)
    shape = {"n_pieces": len(vocabulary), "width": 32, "inner_width": 64, "n_layers": 1}
    network = VerifierNetwork(**shape, slots=slots)
    network.pieces.weight.normal_()
    network.positions.weight.data.zero_()
    model = skimmer.with_verifier(export_verifier(network, vocabulary), VerifierConfig())
    save_model(replace(model, folder=folder), stored_network(skimmer), "")
    return Reader.load(folder)


@pytest.fixture(scope="module")
def tuned(untrained, toy_examples, traced_once, tmp_path_factory):
    """Both stages, taught that things have codes and no names. The skimmer hardly changes."""
    nameless = [
        replace(one, question=one.question.replace("code", "name"), references=())
        for one in toy_examples
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("torch.onnx.export", traced_once)
        patch.setattr("holoqa.training.verifier._RATE_SHARE", 10_000)
        patch.setattr("holoqa.training.verifier._MAX_EPOCHS", 3)
        patch.setattr(job, "MIN_QUESTIONS", 5)
        settings = {"epochs": 3, "batch_size": 8, "rate": 1e-6, "wrong_passages": 0}
        folder = tmp_path_factory.mktemp("tuned")
        return holoqa.train(
            toy_examples + nameless, folder, untrained, unrelated_snippets=0, **settings
        )


def test_the_verifier_learns_to_answer_and_to_refuse_what_the_skimmer_would_not(
    untrained, tuned, toy_examples
):
    before, after = (holoqa.evaluate(toy_examples, reader=one).f1 for one in (untrained, tuned))
    assert before < 50 < 95 < after
    assert tuned.ask(MILL, CODES)[0].answer == "321"
    assert not tuned.ask("What is the name of the mill?", CODES)
    assert Reader.load("fast").ask("What is the name of the mill?", CODES)


def test_a_finished_run_describes_both_stages_and_keeps_no_second_checkpoint(tuned):
    folder = tuned.model.folder
    assert "With the verifier, which was tuned too" in (folder / "README.md").read_text()
    assert [path.name for path in (folder / "verifier").iterdir()] == ["metrics.jsonl"]
    assert pickle.loads(pickle.dumps(tuned)).ask(MILL, CODES) == tuned.ask(MILL, CODES)


def test_a_collection_is_verified_too(tuned):
    collection = Collection.from_documents(
        [FILLER, CODES, "The garden has the code 9."], reader=tuned
    )
    assert [(one.answer, one.source) for one in collection.ask(MILL)] == [("321", "1")]
    assert not collection.ask("What is the name of the mill?")


def test_a_long_context_costs_the_verifier_only_a_few_excerpts(tuned, monkeypatch):
    lengths, verify = [], Verifier.verify

    def counting(*arguments):
        verified = verify(*arguments)
        lengths.append(len(verified.excerpt))
        return verified

    monkeypatch.setattr(Verifier, "verify", counting)
    (found,) = tuned.ask(MILL, f"{5 * FILLER}The mill has the code 321. {5 * FILLER}")
    assert (found.answer, found.start) == ("321", 5 * len(FILLER) + CODES.index("321"))
    assert len(lengths) <= 2
    assert max(lengths) <= 72


@pytest.mark.parametrize(
    "context",
    [
        "Cork",
        ".",
        f"{FILLER}{CODES} {FILLER}{CODES}",
        f"# {'Mill ' * 400}\n\n- {CODES}\n- {FILLER}",
        "| Item | Code |\n| --- | --- |\n" + "| Mill | 17 |\n| Nut | 42 |\n" * 9,
        "\u4e00\ud800 " * 400,
    ],
    ids=range(6),
)
def test_answers_quote_the_context_in_falling_order_without_overlap(untrained, context):
    many, few = (untrained.ask(MILL, context, top_k, min_score=0) for top_k in (30, 2))
    assert few == many[:2] != []
    assert many == sorted(many, key=lambda found: -found.score)
    assert all(context[found.start : found.end] == found.answer for found in many)
    places = [place for found in many for place in range(found.start, found.end)]
    assert len(places) == len(set(places))


def test_rejected_distractors_do_not_hide_the_answer(untrained, monkeypatch):
    texts = [
        f"The {thing} has the code {code}."
        for thing, code in [("mill", 1), ("mill", 2), ("mill", 3)]
    ]
    texts.append("Rain fell on 4 days.")
    verify = Verifier.verify

    def accepting_the_last(self, question, candidate, *others):
        odds = 9 if candidate.layout.text == texts[-1] else -9
        return verify(self, question, candidate, *others)._replace(answerable=odds)

    monkeypatch.setattr(Verifier, "verify", accepting_the_last)
    config = VerifierConfig(calibration=Calibration(min_score=0.05))
    reader = Reader(untrained.model.with_verifier(untrained.model.verifier.graph.content, config))
    assert "3" not in [one.source for one in Reader.load("fast").ask_documents(MILL, texts, 3)]
    assert reader.ask_documents(MILL, texts)[0].source == "3"


def test_answers_that_the_verifier_cannot_give_leave_it_as_it_was(untrained, tmp_path):
    table = "| Plan | Gold |\n| --- | --- |\n| Seats | 9 |"
    in_header = Example("1", "Which plan?", table, (Reference("Gold", table.index("Gold")),))
    model = holoqa.train([in_header], tmp_path, untrained, epochs=1).model
    assert model.verifier.graph.content == untrained.model.verifier.graph.content


def test_a_question_past_the_limit_is_refused_before_training(untrained, toy_examples, tmp_path):
    endless = replace(toy_examples[0], question="why " * 3000)
    with pytest.raises(HoloQAError, match="past the limit"):
        holoqa.train(toy_examples, tmp_path, untrained, validation=[endless])
    assert not list(tmp_path.iterdir())


def test_a_damaged_verifier_is_named(untrained, tmp_path):
    folder = shutil.copytree(untrained.model.folder, tmp_path / "model")
    (folder / "verifier.onnx").write_bytes(b"")
    with pytest.raises(HoloQAError, match=r"verifier\.onnx is missing or altered"):
        Reader.load(folder)


def test_a_run_that_stops_in_the_second_stage_resumes(
    untrained, toy_examples, tmp_path, monkeypatch
):
    given = {"base": untrained, "validation": (), "epochs": 1, "batch_size": 4, "device": "cpu"}
    table = "# Stock\n\n| Item | Code |\n| --- | --- |\n| Bolt | 17 |\n| Mill | 42 |"
    awkward = [(table, "42"), (table, "| Code"), (FILLER + CODES, "321"), (FILLER, FILLER.strip())]
    examples, batch = toy_examples[:6], ExcerptSampler.batch
    for text, answer in awkward:
        examples.append(Example("", MILL, text, (Reference(answer, text.index(answer)),)))
    unbroken = holoqa.train(examples, tmp_path / "unbroken", **given).model.config

    def interrupting(self, step):
        if step == 1:
            os.kill(os.getpid(), signal.SIGINT)
        return batch(self, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ExcerptSampler, "batch", interrupting)
        holoqa.train(examples, tmp_path / "broken", **given)
    assert not (tmp_path / "broken/config.json").exists()
    with pytest.raises(HoloQAError, match="verifier was"):
        holoqa.train(examples, tmp_path / "broken", "fast", validation=(), resume=True)
    resumed = holoqa.train(examples, tmp_path / "broken", validation=(), resume=True, device="cpu")
    assert resumed.model.config == unbroken
    assert unbroken.checksums["verifier.onnx"] != untrained.model.config.checksums["verifier.onnx"]


def test_the_fast_model_is_tuned_alone(toy_examples, tmp_path):
    holoqa.train(toy_examples[:9], tmp_path, base="fast", epochs=1)
    assert json.loads((tmp_path / "config.json").read_text())["verifier"] is None
    assert not list(tmp_path.glob("verifier*"))
