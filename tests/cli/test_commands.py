import json
import os
import subprocess
import sys

import pytest

from holoqa.datasets.files import read_dataset

BRIDGE = ["When did the bridge open?", "--context", "The bridge opened in 1964."]


def test_ask_answers_in_a_real_process():
    result = subprocess.run(
        [sys.executable, "-m", "holoqa", "ask", *BRIDGE], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("1964")


def test_asking_starts_no_telemetry(tmp_path):
    """ONNX Runtime's telemetry would leave a device id and a queue of events in the home folder."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "holoqa", "ask", *BRIDGE], env=environment, check=True)
    assert not list(tmp_path.iterdir())


def test_ask_keeps_line_endings_from_standard_input_and_files(run_holoqa, tmp_path):
    content = b"Mill\r\n\r\nBuilt in 1931."
    (tmp_path / "mill.txt").write_bytes(content)
    for source in (["-"], ["--context", "-"], [tmp_path / "mill.txt"]):
        (found,) = json.loads(
            run_holoqa("ask", "When was it built?", *source, "--json", stdin=content).stdout
        )
        assert (found["answer"], found["start"], found["end"]) == ("1931", 17, 21)


def test_no_answer_is_success(run_holoqa):
    result = run_holoqa("ask", "Where?", "--context", " \n", "--json")
    assert (result.returncode, json.loads(result.stdout)) == (0, [])


def test_inspect_prints_text_as_text(run_holoqa):
    assert "NNP" in run_holoqa("inspect", "[/bold] Paris").stdout
    (token,) = json.loads(run_holoqa("inspect", "Paris", "--json").stdout)
    assert token["unbound"]["word"] == "paris"


def test_predictions_score_as_the_model_does(run_holoqa, toy_file, toy_examples, tmp_path):
    out = tmp_path / "answers.json"
    assert run_holoqa("predict", toy_file, "--out", out).returncode == 0
    assert list(json.loads(out.read_text())) == [one.id for one in toy_examples]
    direct = json.loads(run_holoqa("evaluate", toy_file, "--json").stdout)
    assert (
        json.loads(run_holoqa("evaluate", toy_file, "--predictions", out, "--json").stdout)
        == direct
    )
    assert direct["total"] == 60
    assert direct["f1"] > 50


def test_predict_needs_no_answers_and_may_then_abstain(run_holoqa, tmp_path):
    data, out = tmp_path / "questions.csv", tmp_path / "answers.json"
    data.write_text(
        "id,question,context\n0,Who built it?,Romans built it.\n1,Who sang the aria?,Rock is hard."
    )
    run_holoqa("predict", data, "--out", out)
    assert json.loads(out.read_text()) == {"0": "Romans", "1": ""}
    assert "gives no answers" in run_holoqa("evaluate", data).stderr


def test_split_keeps_every_question_and_parts_documents(
    run_holoqa, toy_file, toy_examples, tmp_path
):
    paths = tmp_path / "train.jsonl", tmp_path / "test.jsonl"
    assert run_holoqa("split", toy_file, "--train", paths[0], "--test", paths[1]).returncode == 0
    train, test = (read_dataset(path).examples for path in paths)
    assert (len(train), len(test)) == (48, 12)
    assert {*train, *test} == set(toy_examples)
    assert not {one.title for one in train} & {one.title for one in test}


def test_rejected_questions_are_counted_aloud(run_holoqa, tmp_path):
    data = tmp_path / "questions.csv"
    data.write_text("id,question,context,answer\na,Who?,Ann ran.,Ann\nb,Who?,Bo ran.,Cy")
    result = run_holoqa("evaluate", data, "--json")
    assert json.loads(result.stdout)["total"] == 1
    assert "left out 1 " in result.stderr
    assert "rejected b" in run_holoqa("check", data).stdout


@pytest.mark.parametrize(
    ("name", "exact_match", "f1"),
    [
        ("bert-ensemble", 86.2062, 92.1956),
        ("match-lstm", 67.6348, 76.7556),
        ("logistic-regression", 40.1419, 50.9815),
    ],
)
def test_evaluate_reproduces_official_scores(run_holoqa, shared, name, exact_match, f1):
    predictions = shared / f"data/published-predictions/{name}.json.gz"
    result = run_holoqa(
        "evaluate", shared / "data/dev-v1.1.json.gz", "--predictions", predictions, "--json"
    )
    scores = json.loads(result.stdout)
    assert (round(scores["exact_match"], 4), round(scores["f1"], 4), scores["total"]) == (
        exact_match,
        f1,
        10570,
    )


def test_check_gives_every_reference_case_its_result(run_holoqa, shared):
    folder = shared / "cases/qa-files"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        result = run_holoqa("check", folder / name, "--json")
        assert result.returncode == expected["exit"], name
        if "check" in expected:
            report = json.loads(result.stdout)
            assert all(rejection.pop("reason") for rejection in report["rejected"])
            assert report == expected["check"], name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "", "--context", "Rain fell."], "blank"),
        (["ask", *BRIDGE, "--top-k", "0"], "--top-k"),
        (["ask", *BRIDGE, "--min-score", "2"], "--min-score"),
        (["ask", *BRIDGE, "--model", "nowhere"], "nowhere"),
        (["ask", *BRIDGE, "--colour"], "--colour"),
        (["aks", *BRIDGE], "'ask'"),
        (["inspect", " "], "blank"),
        (["evaluate", "no\nwhere.json"], "where.json"),
        (["evaluate", "DATA", "--predictions", "DATA"], "one JSON object"),
        (["predict", "DATA"], "--out"),
        (["predict", "DATA", "--out", "DATA"], "overwrite"),
        (["predict", "DATA", "--out", "nowhere/answers.json"], "cannot write"),
        (["train", "DATA", "--out", "DATA"], "as a folder"),
        (["train", "DATA", "--out", "new", "--preset", "huge"], "huge"),
        (["train", "DATA", "--out", "new", "--epochs", "0"], "epochs"),
        (["train", "DATA", "--out", "new", "--slots", "pos,mood"], "mood"),
        (["train", "DATA", "--out", "new", "--device", "abacus"], "abacus"),
        (["train", "DATA", "--out", "new", "--vectors", "glove.txt"], "glove.txt"),
        (["train", "DATA", "--out", "new", "--from", "bundled", "--preset", "paper"], "--from"),
        (["split", "DATA", "--train", "DATA", "--test", "new"], "already exists"),
        (["split", "DATA", "--train", "a.jsonl", "--test", "b.jsonl", "--share", "0"], "hold out"),
        (["split", "DATA", "--train", "a.csv", "--test", "b.csv"], ".jsonl"),
        (["export", "DATA", "--out", "DATA"], "overwrite"),
        (["ask", *BRIDGE, "--model", "~nobody-at-all/model"], "no such folder"),
        (["download", "everything"], "squad or glove"),
    ],
)
def test_bad_input_exits_2_with_one_line(
    run_holoqa, toy_file, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    result = run_holoqa(*(toy_file if argument == "DATA" else argument for argument in arguments))
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_prints_its_install_command(toy_file, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from holoqa.cli.main import main; main()"
    command = [sys.executable, "-c", script, "train", toy_file, "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.strip().endswith('pip install ".[train]"')
