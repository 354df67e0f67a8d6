import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holoqa import HoloQAError
from holoqa.reading.inspection import inspect_tokens

BUILT = "When was it built?"
CASES = [
    (BUILT, "🏠🏠 Built in 1931.", "1931", 12),
    (BUILT, "Cafe\u0301, built in 1931.", "1931", 16),
    (BUILT, "Mill\r\n\r\nBuilt in 1931.", "1931", 17),
    (BUILT, " Built\u00a0in\t1931  .", "1931", 10),
    (BUILT, "Rain fell. " * 5000 + "It was built in 1931.", "1931", 55016),
    ("Who built it?", "Romans built it.", "Romans", 0),
    ("Who made Plovix?", "Gribnor made Tazzle. Wendrik made Plovix.", "Wendrik", 21),
]
EDGES = [
    ("Where?", "Cork"),
    ("When?", "In 1931, 1952 and 1977."),
    ("Where?", " \n"),
    ("?!", "Rain fell."),
]
BRIDGE = {"question": "When did the bridge open?", "context": "The bridge opened in 1964."}
UNRELATED = {"question": "Who composed the opera?", "context": "Granite is a coarse igneous rock."}


@pytest.mark.parametrize(("question", "context", "text", "start"), CASES, ids=range(len(CASES)))
def test_awkward_contexts(reader, question, context, text, start):
    (found,) = reader.ask(question, context)
    assert (found.answer, found.start, found.end) == (text, start, start + len(text))
    assert len(found.passage) < 2000


def test_one_token_gives_at_most_one_answer(reader):
    assert [found.answer for found in reader.ask("Where?", "Cork", 20, min_score=0)] == ["Cork"]
    assert len(reader.ask("Where?", "Cork", 20)) <= 1


@pytest.mark.parametrize("min_score", [None, 0])
def test_the_top_two_begin_the_top_five(reader, min_score):
    two, five = (reader.ask(*EDGES[1], top_k, min_score=min_score) for top_k in (2, 5))
    assert two == five[:2]


@pytest.mark.parametrize("context", ["", " \n", "\u200b"])
def test_a_blank_context_has_no_answer(reader, context):
    assert reader.ask("Where?", context, min_score=0) == []


def test_an_unrelated_context_has_no_answer_unless_one_is_demanded(reader):
    assert reader.ask(**UNRELATED) == []
    assert len(reader.ask(**UNRELATED, min_score=0)) == 1


@pytest.mark.parametrize(
    ("question", "context"),
    [
        pytest.param(
            "Who wrote Hamlet?",
            "The bridge opened in 1964. Rosa Lind designed it.",
            marks=pytest.mark.xfail(reason="the bundled model takes 'it' for Hamlet", strict=True),
        ),
        ("When was Napoleon born?", "The lease ends on 31 March 2031."),
        ("How many moons does Jupiter have?", "The bakery opens at six and sells rye bread."),
    ],
)
def test_a_word_of_the_right_kind_is_not_an_answer(reader, question, context):
    assert reader.ask(question, context) == []


@pytest.mark.parametrize(
    "names", [("server01", "server02", "server03"), ("Maria", "Marion", "Marianne")]
)
def test_names_that_begin_alike_are_told_apart(reader, names):
    for order in permutations(names):
        managers = dict(zip(order, ("Ann Lee", "Raj Patel", "Tom Hale"), strict=True))
        context = " ".join(f"{name} is managed by {who}." for name, who in managers.items())
        for name, who in managers.items():
            assert reader.ask(f"Who manages {name}?", context)[0].answer == who


def test_min_score_applies_to_every_answer(reader):
    assert len(reader.ask(**BRIDGE, top_k=2)) == 2
    assert len(reader.ask(**BRIDGE, top_k=2, min_score=0.3)) == 1


def test_answers_do_not_depend_on_what_else_is_asked(reader):
    pairs = [case[:2] for case in CASES] + EDGES + [("Who built it?", CASES[0][1])]
    alone = [reader.ask(*pair, top_k=3) for pair in pairs]
    assert reader.ask_many(iter(pairs), top_k=3) == alone
    assert reader.ask_many(pairs[::-1], top_k=3) == alone[::-1]
    assert reader.ask_many([]) == []


@given(st.text(st.characters() | st.sampled_from(" .1a\u0301\n\ud800")), st.integers(1, 30))
def test_answers_quote_any_context_exactly(reader, text, repeats):
    context = text * repeats
    answers = reader.ask("What is it?", context, top_k=4, min_score=0)
    for found in answers:
        assert context[found.start : found.end] == found.answer == found.answer.strip()
        assert context[found.passage_start :].startswith(found.passage)
        assert found.passage[found.start - found.passage_start :].startswith(found.answer)
        assert 0 <= found.score <= 1
    assert answers == sorted(answers, key=lambda found: -found.score)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"question": ""}, "blank"),
        ({"question": " \u200b\n"}, "blank"),
        ({"question": "why " * 30_000}, "limit of 10,000"),
        ({"context": None}, "must be text"),
        ({"context": "x" * 1_000_001}, "word is past the limit"),
        ({"top_k": 0}, "top_k"),
        ({"top_k": 1.5}, "top_k"),
        ({"min_score": float("nan")}, "min_score"),
        ({"max_answer_tokens": 0}, "max_answer_tokens"),
    ],
)
def test_bad_input_is_refused(reader, changes, cause):
    with pytest.raises(HoloQAError, match=cause):
        reader.ask(**BRIDGE | changes)


def test_a_reader_can_be_sent_to_another_process(reader):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(reader.ask, **BRIDGE).result() == reader.ask(**BRIDGE)


def test_answering_loads_no_heavy_library():
    script = """
import sys, holoqa
assert holoqa.Reader.load().ask("When did it open?", "It opened in 1964.")
print(*{"torch", "spacy", "onnx", "tantivy", "requests", "rich"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_unbinding_gives_back_words_and_tags(reader):
    tokens = inspect_tokens(reader.model, "Einstein visited Plovix")
    assert [token.unbound["word"] for token in tokens] == ["einstein", "visited", ""]
    assert [token.known for token in tokens] == [True, True, False]
    assert [token.unbound["pos"] for token in tokens] == ["NNP", "VBD", "NNP"]
