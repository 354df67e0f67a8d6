from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from holoqa import Collection, Reader
from holoqa.text.typos import respell
from holoqa.vectors.table import UNKNOWN

CONTEXT = "Karlson built the lighthouse in 1890 and the harbour in 1912. Plovix came later."


def unmending(reader):
    return Reader(replace(reader.model, config=replace(reader.model.config, mends_typos=False)))


def respelled(reader, question, context=CONTEXT):
    tokens, given = reader.model.annotator.annotate([question, context])
    return respell(question, tokens, set(given.lowered), reader.model.vectors)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who built the lihgthouse?", "Who built the lighthouse?"),
        ("whihc harbour was biult?", "which harbour was built?"),
        ("🏠 the lighthosue’s  hrabour", "🏠 the lighthouse’s  harbour"),
        ("who is the presidnet", "who is the president"),
    ],
)
def test_slips_are_mended(reader, question, expected):
    assert respelled(reader, question) == expected


@pytest.mark.parametrize(
    "question",
    [
        "What did Kralson build?",
        "when did plovix come",
        "Who built the harbor?",
        "What happened in 18900 at harbour2?",
        "what is a xqzzvk",
        "PRESIDNET WHO?",
        "what are toml, etcd and hsa",
        "who mustn't go",
    ],
    ids=[
        "a name",
        "in the text",
        "a known word",
        "digits",
        "like nothing",
        "capitals",
        "short",
        "n't",
    ],
)
def test_other_words_stay(reader, question):
    assert respelled(reader, question) == question


def test_the_texts_word_comes_before_a_commoner_one(reader):
    assert respelled(reader, "the tsate", "A taste.") == "the taste"
    assert respelled(reader, "the tsate", "An old barn.") == "the state"


@pytest.mark.parametrize(
    ("question", "context"),
    [
        ("what makes renin", "Pines make resin."),
        ("the mtls port", "The tls port is 443."),
        ("What does linting do?", "Linking combines object files."),
        ("When was the tumor resected?", "The claim was rejected in May."),
        ("Who is the mortgagee?", "The mortgage is held by a bank."),
        ("Who is Tunde?", "The piano was tuned by Ann."),
        ("who is roel", "The role is held by Ann."),
    ],
)
def test_a_rare_word_or_a_name_is_not_taken_for_a_like_one(reader, question, context):
    assert respelled(reader, question, context) == question


def test_a_word_of_one_document_is_not_mended_to_match_another(reader, tmp_path):
    (tmp_path / "a.txt").write_text("Margaret was born in 1950.")
    (tmp_path / "b.txt").write_text("Margarte, who came from Split, has 1971 as his year of birth.")
    mending, literal = (
        Collection.open(tmp_path, reader=one) for one in (reader, unmending(reader))
    )
    question = "when was margarte born"
    assert mending.ask(question, 2, min_score=0) == literal.ask(question, 2, min_score=0)
    assert mending.ask("when was margaert born") != literal.ask("when was margaert born")


@given(st.data())
def test_any_two_neighbouring_letters_swapped_are_mended(reader, data):
    word = data.draw(st.sampled_from(["lighthouse", "harbour", "built", "later"]))
    letters, at = list(word), data.draw(st.integers(0, len(word) - 2))
    letters.insert(at, letters.pop(at + 1))
    typed = "".join(letters)
    assume(reader.model.vectors.rows([typed])[0] == UNKNOWN)
    assert respelled(reader, f"the {typed}?") == f"the {word}?"


def test_a_mistyped_question_is_answered_as_the_right_one(reader):
    right, typed = "When was the harbour built?", "When was the hrabour built?"
    assert reader.ask(typed, CONTEXT) == reader.ask(right, CONTEXT)
    literal = unmending(reader)
    assert literal.ask(typed, CONTEXT) != literal.ask(right, CONTEXT)
