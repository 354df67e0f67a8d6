import json

import pytest

import holoqa
from holoqa.datasets.examples import Example, Question, Reference

QUESTIONS = [
    {"question": "When was the mill built?", "answers": ["1931"], "source": "mill.md"},
    {"question": "When does the lease end?", "answers": ["2031"], "source": "lease.txt"},
    {"question": "What is the rent?", "answers": ["900 euros"], "source": "mill.md"},
    {"question": "Who painted the Mona Lisa?", "answers": ["Leonardo"]},
    {"question": "Who composed the opera?", "answers": []},
    {"question": "When does the lease end?", "answers": []},
]
# Right; "31 March 2031", with F1 0.5; right, from another file than is named; refused.
EXPECTED = {
    "exact_match": 50,
    "f1": 62.5,
    "right": 50,
    "wrong": 25,
    "refused": 25,
    "recall": 50,
    "unanswerable_answered": 50,
    "n_answerable": 4,
    "total": 6,
}


@pytest.fixture
def questions(tmp_path):
    path = tmp_path / "questions.jsonl"
    path.write_text("\n".join(map(json.dumps, QUESTIONS)))
    return path


def test_the_command_scores_a_folder(folder, questions, run_holoqa):
    result = run_holoqa("evaluate", questions, "--documents", folder, "--json")
    assert json.loads(result.stdout) == EXPECTED
    assert "62.5" in run_holoqa("evaluate", questions, "--documents", folder).stdout


def test_a_table_of_questions_needs_no_context(folder, tmp_path, reader):
    rows = [f"{q['question']};{''.join(q['answers'])};{q.get('source', '')}" for q in QUESTIONS]
    (tmp_path / "q.csv").write_text("\n".join(["Our questions", "Question;Answer;Source", *rows]))
    scores = holoqa.evaluate(str(tmp_path / "q.csv"), reader=reader, documents=str(folder))
    assert {name: getattr(scores, name) for name in EXPECTED} == EXPECTED


def test_the_threshold_changes_refusals_and_not_f1(folder, questions, open_collection):
    scores = holoqa.evaluate(questions, documents=open_collection(folder), min_score=1)
    assert (scores.f1, scores.refused, scores.unanswerable_answered) == (62.5, 100, 0)


def test_a_share_of_no_questions_is_none(folder, reader):
    scores = holoqa.evaluate([Question("Who?", ())], reader=reader, documents=folder)
    assert (scores.f1, scores.total) == (None, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"question": "Who?"}', 'no "answers"'), ('{"question": " ", "answer": "x"}', "question 1")],
)
def test_unusable_questions_are_refused(folder, questions, content, cause):
    questions.write_text(content)
    with pytest.raises(holoqa.HoloQAError, match=cause):
        holoqa.evaluate(questions, documents=folder)


def test_examples_that_share_an_id_are_each_scored(reader):
    examples = [
        Example("1", "When did it open?", f"It opened in {year}.", (Reference(year, 13),))
        for year in ("1931", "1964")
    ]
    assert holoqa.evaluate(examples, reader=reader).f1 == 100


def test_questions_that_are_left_out_are_reported(tmp_path, reader, capsys):
    (tmp_path / "q.csv").write_text("question,context,answer\nWhen?,In 1931.,1931\nWho?,Ann.,Bo")
    assert holoqa.evaluate(tmp_path / "q.csv", reader=reader).total == 1
    assert "left out 1 question" in " ".join(capsys.readouterr().err.split())


def test_arguments_of_the_wrong_kind_are_named(questions):
    with pytest.raises(holoqa.HoloQAError, match="must be a Reader"):
        holoqa.evaluate(questions, reader="bundled")
    with pytest.raises(holoqa.HoloQAError, match="not a Reference"):
        holoqa.evaluate([Example("1", "When?", "In 1931.", ("1931",))])


def test_real_documents_are_mostly_silent_where_they_hold_no_answer(shared, reader):
    folder = shared / "folders/staff"
    collection = holoqa.Collection.open(folder / "docs", reader=reader)
    default, lenient = (
        holoqa.evaluate(folder / "questions.jsonl", documents=collection, min_score=min_score)
        for min_score in (None, reader.threshold)
    )
    assert default.unanswerable_answered <= 30 < lenient.unanswerable_answered
    assert default.right > 2 * default.wrong
