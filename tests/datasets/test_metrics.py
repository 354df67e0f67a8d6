import pytest

from holoqa.datasets.examples import Example, Reference
from holoqa.datasets.files import read_dataset, read_predictions
from holoqa.datasets.metrics import Scores, exact_match, f1, score
from holoqa.errors import HoloQAError


def example(id, *answers):
    return Example(id, "?", " ".join(answers), tuple(Reference(text, 0) for text in answers))


@pytest.mark.parametrize(
    ("prediction", "references", "exact", "overlap"),
    [
        ("The  Old Mill!", ["old mill"], 1, 1),
        ("red barn door", ["mill", "barn"], 0, 1 / 2),
        ("very very old", ["very old mill"], 0, 2 / 3),
        ("theatre", ["atre"], 0, 0),
        ("", ["mill"], 0, 0),
        ("", [], 1, 1),
        ("mill", [], 0, 0),
        ("", ["."], 1, 0),
    ],
)
def test_one_question(prediction, references, exact, overlap):
    assert exact_match(prediction, references) == exact
    assert f1(prediction, references) == pytest.approx(overlap)


def test_a_missing_prediction_scores_zero_even_if_there_is_no_answer():
    examples = [example("a", "mill"), example("b"), example("c")]
    scores = score(examples, {"a": "mill", "b": ""})
    assert (scores.f1, scores.total, scores.n_missing) == (pytest.approx(200 / 3), 3, 1)
    assert scores.answerable == Scores(100, 100, 1)
    assert scores.unanswerable == Scores(50, 50, 2, n_missing=1)


def test_only_squad_2_discards_references_with_no_words():
    examples, predictions = [example("a", ".", "mill")], {"a": "", "b": ""}
    assert score(examples, predictions) == Scores(100, 0, 1)
    assert score([*examples, example("b")], predictions).answerable == Scores(0, 0, 1)


def test_nothing_to_score_is_refused():
    with pytest.raises(HoloQAError, match="no questions"):
        score([], {})


@pytest.mark.parametrize(
    ("content", "cause"), [('["x"]', "one JSON object"), ('{"a": 1}', "'a'"), ("{", "line 1")]
)
def test_bad_predictions_are_refused(tmp_path, content, cause):
    (tmp_path / "p.json").write_text(content)
    with pytest.raises(HoloQAError, match=cause):
        read_predictions(tmp_path / "p.json")


def test_published_predictions_get_their_official_scores(shared):
    examples = read_dataset(shared / "data/dev-v1.1.json.gz").examples
    for name, official in {
        "bert-ensemble": (86.2062, 92.1956),
        "match-lstm": (67.6348, 76.7556),
        "logistic-regression": (40.1419, 50.9815),
    }.items():
        predictions = read_predictions(shared / f"data/published-predictions/{name}.json.gz")
        scores = score(examples, predictions)
        assert (round(scores.exact_match, 4), round(scores.f1, 4)) == official
