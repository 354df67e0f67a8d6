import json
import os
import subprocess
import sys
import tracemalloc

import pytest

from holoqa import Reader

UNRELATED = {"question": "Who sang the aria?", "context": "Rock is hard."}
ROMANS = {"question": "Who built it?", "context": "Romans built it."}


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_lines_hold_what_the_reader_says(run_holoqa, reader, tmp_path):
    data, out = write_lines(tmp_path / "in.jsonl", [ROMANS, UNRELATED]), tmp_path / "out.jsonl"
    assert run_holoqa("predict", data, "--out", out, "--jsonl").returncode == 0
    (found,) = reader.ask(**ROMANS)
    assert list(map(json.loads, out.read_text().splitlines())) == [
        {"id": "question-1", "answer": "Romans", "score": found.score, "start": 0, "end": 6},
        {"id": "question-2", "answer": "", "score": None, "start": None, "end": None},
    ]


@pytest.mark.parametrize(("last", "abstains"), [("Romans", False), ("", True), ("Gauls", False)])
def test_the_last_line_can_decide_whether_to_abstain(run_holoqa, tmp_path, last, abstains):
    rows = [UNRELATED | {"answer": "Rock"}, *[ROMANS | {"answer": "Romans"}] * 600]
    data = write_lines(tmp_path / "in.jsonl", [*rows, ROMANS | {"answer": last}])
    run_holoqa("predict", data, "--out", tmp_path / "out.json")
    answers = json.loads((tmp_path / "out.json").read_text())
    assert len(answers) == 602
    assert (answers["question-1"] == "") == abstains


def test_repeated_and_odd_ids_all_get_answers(run_holoqa, tmp_path):
    ids = ["a", "a", "a#2", "\ud800", 'q"\n1']
    rows = [*(ROMANS | {"id": key} for key in ids), ROMANS | {"id": "b", "question": " "}]
    result = run_holoqa("predict", write_lines(tmp_path / "in", rows), "--out", tmp_path / "out")
    assert list(json.loads((tmp_path / "out").read_text())) == ["a", "a#2", "a#2#2", *ids[3:]]
    assert "left out 1 " in result.stderr
    assert "b: the question is blank" in result.stderr


def test_a_damaged_last_line_is_found_before_any_work(run_holoqa, tmp_path, monkeypatch):
    data, out = write_lines(tmp_path / "in.jsonl", [ROMANS] * 30_000), tmp_path / "out.json"
    data.write_text(data.read_text() + '{"question": ')
    out.write_text("earlier answers")
    monkeypatch.delattr(Reader, "ask_many")
    assert "line 30001" in run_holoqa("predict", data, "--out", out).stderr
    assert out.read_text() == "earlier answers"


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdin")
def test_predict_works_in_a_pipe():
    command = [sys.executable, "-m", "holoqa", "predict", "/dev/stdin", "--out", "/dev/stdout"]
    result = subprocess.run(command, input=json.dumps(ROMANS), capture_output=True, text=True)
    assert json.loads(result.stdout) == {"question-1": "Romans"}


def test_memory_does_not_grow_with_the_file(run_holoqa, tmp_path):
    def peak(n_rows):
        rows = (ROMANS | {"id": f"{row:01000}", "context": f"Clan {row}."} for row in range(n_rows))
        data = write_lines(tmp_path / "in.jsonl", rows)
        tracemalloc.start()
        try:
            assert run_holoqa("predict", data, "--out", tmp_path / "out.json").returncode == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(6000) < peak(3000) + 1_000_000  # the further ids alone are 3 MB
