"""The calls and result shapes are those of the pipeline in transformers 4.57."""

from collections.abc import Iterator

import pytest

from holoqa import HoloQAError, pipeline

QUESTION, CONTEXT = "When did the bridge open?", "The bridge opened in 1964."
BRIDGE = {"question": QUESTION, "context": CONTEXT}
NOVEL = {"question": "Who wrote it?", "context": "Mary Ann Evans wrote it."}
UNRELATED = {"question": "Who composed the opera?", "context": "Granite is a coarse igneous rock."}


@pytest.fixture(scope="module")
def ask():
    return pipeline("question-answering")


def test_every_form_of_input(ask):
    one = ask(**BRIDGE)
    assert one == {"score": one["score"], "start": 21, "end": 25, "answer": "1964"}
    assert ask(BRIDGE) == ask([BRIDGE]) == ask(QUESTION, CONTEXT) == one
    assert ask(X=BRIDGE) == ask(data=[BRIDGE]) == ask.predict(BRIDGE) == one
    both = [one, ask(NOVEL)]
    assert ask([BRIDGE, NOVEL]) == ask((BRIDGE, NOVEL)) == ask(BRIDGE, NOVEL) == both
    columns = {name: [BRIDGE[name], NOVEL[name]] for name in BRIDGE}
    assert ask(**columns) == ask(columns) == both
    assert ask(question=[QUESTION] * 2, context=CONTEXT) == [one, one]
    assert ask([]) == []


def test_a_generator_is_read_only_as_far_as_its_results(ask):
    rows = (row for row in [BRIDGE, NOVEL, UNRELATED])
    results = ask(rows)
    assert next(rows) == BRIDGE
    assert next(results) == ask(NOVEL)
    assert next(rows) == UNRELATED
    assert list(ask(row for row in [BRIDGE])) == [ask(BRIDGE)]


@pytest.mark.parametrize("n_rows", [1, 3])
@pytest.mark.parametrize("batch_size", [None, 2])
def test_datasets_give_a_result_for_each_row(ask, n_rows, batch_size):
    from datasets import Dataset
    from torch.utils.data import Subset

    rows = [BRIDGE, NOVEL, UNRELATED][:n_rows]
    dataset = Dataset.from_list([row | {"id": 7} for row in rows])
    for given in (dataset, dataset.to_iterable_dataset(), Subset(rows, range(n_rows))):
        results = ask(given, batch_size=batch_size)
        assert isinstance(results, Iterator)
        assert list(results) == [ask(row) for row in rows]


def test_a_datasets_columns_are_lists_of_texts(ask):
    from datasets import Dataset

    dataset = Dataset.from_list([BRIDGE, NOVEL])
    assert ask(question=dataset["question"], context=dataset["context"]) == ask([BRIDGE, NOVEL])


def test_a_call_overrides_the_defaults_under_either_name():
    ask = pipeline(top_k=2)
    two = ask(BRIDGE)
    assert len(two) == 2
    assert ask(BRIDGE, top_k=None) == ask([BRIDGE, BRIDGE])[1] == two
    assert ask(BRIDGE, topk=1) == ask(BRIDGE, topk=3, top_k=1) == two[0]


def test_keywords_for_a_transformer_change_nothing(ask):
    loaded = pipeline(tokenizer="bert-base-cased", device_map="auto", torch_dtype="auto", device=0)
    assert loaded(BRIDGE, padding="max_length", num_workers=2, doc_stride=64) == ask(BRIDGE)


def test_it_abstains_only_when_allowed_and_limits_length(ask):
    assert ask(UNRELATED)["answer"]
    assert ask(BRIDGE, handle_impossible_answer=True)["answer"] == "1964"
    empty = pipeline(handle_impossible_answer=True)(UNRELATED)
    assert (empty["answer"], empty["start"], empty["end"]) == ("", 0, 0)
    assert ask(NOVEL)["answer"] == "Mary Ann Evans"
    assert " " not in ask(NOVEL, max_answer_len=1)["answer"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"top_n": 2}, "no keyword 'top_n'"),
        ({"topk": 0}, "top_k must be"),
        ({"task": "summarization"}, "the only task"),
        ({"model": "deepset/roberta-base-squad2"}, "leave out model="),
        ({"model": object()}, "leave out model="),
    ],
)
def test_bad_keywords_are_refused_when_it_is_made(keywords, message):
    with pytest.raises(HoloQAError, match=message):
        pipeline(**keywords)


@pytest.mark.parametrize(
    "call",
    [
        {},
        {"question": "Why?"},
        {"question": ["Why?"], "context": []},
        {"data": "Why?"},
        {"data": iter([BRIDGE]), "top_n": 2},
    ],
)
def test_bad_calls_are_refused_at_once(ask, call):
    with pytest.raises(HoloQAError):
        ask(**call)
