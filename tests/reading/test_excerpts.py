import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from holoqa.reading.encoding import MAX_EXCERPT_TOKENS
from holoqa.reading.excerpts import MAX_TOKENS, choose_excerpt
from holoqa.reading.spans import Reading

FILLER = "Rain fell all day. " * 30


@pytest.fixture(scope="module")
def excerpt(reader):
    """Return the words chosen when the skimmer's belief is shared among ``beliefs``."""

    def choose(question, text, beliefs, heading=""):
        context = reader.annotate(heading + text)
        chances = np.full(len(context.encoded), 1e-9)
        spans = [context.covering(at := context.text.index(one), at + len(one)) for one in beliefs]
        for (first, _), chance in zip(spans, beliefs.values(), strict=True):
            chances[first] = chance
        reading = Reading(slice(0, len(chances)), np.log(chances), np.log(chances), 0)
        asked, n_heading_tokens = (
            reader.annotate(question).tokens,
            context.covering(0, len(heading))[1],
        )
        chosen = choose_excerpt(
            asked, context.text, context.tokens, n_heading_tokens, reading, spans[0]
        )
        return " ".join(context.tokens.words[token] for token in chosen)

    return choose


def test_a_sure_skimmer_sends_one_sentence_with_its_heading(excerpt):
    text = f"{FILLER}It opened in 1964. {FILLER}"
    assert excerpt("When did it open?", text, {"1964": 1}, "Mill. ") == "Mill . It opened in 1964 ."


def test_an_unsure_one_sends_the_rivals_too(excerpt):
    text = f"It opened in 1901. {FILLER}It opened in 1964. It opened in 1999."
    chosen = excerpt("When did it open?", text, {"1964": 0.8, "1901": 0.19, "1999": 0.01})
    assert chosen == "It opened in 1901 . It opened in 1964 ."


def test_the_sentence_that_names_the_subject_comes_along(excerpt):
    text = f"The bridge is long. {FILLER}Rosa Lind designed it."
    chosen = excerpt("Who designed the bridge?", text, {"Rosa": 1})
    assert chosen == "The bridge is long . Rosa Lind designed it ."


def test_a_wide_row_keeps_the_cell_that_names_it(excerpt):
    row = "Name Carol, " + "".join(f"Week {week} absent, " for week in range(40)) + "Score 96."
    chosen = excerpt("What score did Carol get?", row, {"96": 1})
    assert chosen.startswith("Name Carol")
    assert chosen.endswith("Score 96 .")
    assert len(chosen.split()) <= MAX_TOKENS


def test_a_long_answer_is_whole_as_far_as_the_verifier_can_read(excerpt):
    assert excerpt("What fell?", FILLER, {FILLER.strip(): 1}).count("Rain") == 30
    assert (
        len(excerpt("What?", 2 * FILLER, {FILLER + FILLER.strip(): 1}).split())
        == MAX_EXCERPT_TOKENS
    )


@given(
    st.lists(st.sampled_from(["Mill", "opened", ",", ". ", "\n\n", "1"]), max_size=300), st.data()
)
def test_any_text_gives_a_short_excerpt_with_the_answer(excerpt, words, data):
    words.insert(data.draw(st.integers(0, len(words))), "Plovix")
    chosen = excerpt("Which mill opened?", " ".join(words), {"Plovix": 1}).split()
    assert "Plovix" in chosen
    assert len(chosen) <= MAX_TOKENS
