import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from holoqa import HoloQAError
from holoqa.text.annotators import load_annotator
from holoqa.text.features import match_features, match_keys
from holoqa.text.tokeniser import plain, tokenise

ANY_TEXT = st.text(st.characters() | st.sampled_from(" .,'’sU1\u0301\u200d\r\n\ud800"))


@pytest.fixture(scope="module", params=["builtin", "builtin-quick"])
def annotator(request):
    return load_annotator(request.param)


def labels(annotator, text, slot):
    (tokens,) = annotator.annotate([text])
    column = tokens.tags[:, list(annotator.labels).index(slot)]
    return [annotator.labels[slot][index] for index in column]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The U.S. paid $1,000.50 at 4:30.", "The U.S. paid $ 1,000.50 at 4:30 ."),
        ("Beyoncé’s well-known 1990s", "Beyonce 's well - known 1990s"),
        ("Cafe\u0301,\u00a0hy\u00adphen\u200b“x”", 'Cafe , hyphen " x "'),
        ("🏠🏠\r\n\t'sound'", "🏠 🏠 ' sound '"),
    ],
)
def test_words(text, words):
    assert tokenise(text)[0] == words.split()


@given(ANY_TEXT)
def test_tokens_are_in_order_and_cover_all_but_blanks(text):
    words, starts, ends = tokenise(text)
    assert len(plain(text)) == len(text)
    assert all(words)
    assert (starts < ends).all()
    assert (ends[:-1] <= starts[1:]).all()
    covered = "".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    assert not any(character.isspace() for character in covered)
    assert [c for c in covered if c.isalnum()] == [c for c in text if c.isalnum()]


def test_the_tagger_tells_senses_apart(annotator):
    assert labels(annotator, "They want to fish in the morning.", "pos")[3] == "VB"
    assert labels(annotator, "That was a very large fish.", "pos")[5] == "NN"
    entities = labels(annotator, "Marie Curie moved to Paris in 1891.", "ent")
    assert entities == ["PERSON", "PERSON", "", "", "GPE", "", "DATE", ""]
    assert labels(annotator, "IBM sold 3 PCs", "shape") == ["XX", "xx", "dd", "Xx"]


def test_the_tagger_reads_caseless_questions(annotator):
    entities = labels(annotator, "when did george washington visit france", "ent")
    assert entities == ["", "", "PERSON", "PERSON", "", "GPE"]


def test_match_features(annotator):
    texts = "Zorks open and Open opening", "Zorks open"
    passage, question = annotator.annotate(texts)
    of_passage, of_question = match_features(match_keys(passage), match_keys(question))
    expected = [[1, 1, 1, 0.2], [1, 1, 1, 0.4], [0, 0, 0, 0.2], [0, 1, 1, 0.4], [0, 0, 1, 0.2]]
    np.testing.assert_allclose(of_passage, expected)
    np.testing.assert_allclose(of_question, [[1, 1, 1, 0.5]] * 2)


@given(st.lists(st.sampled_from(["a", "A", "b", "cd", "."]), min_size=1))
def test_frequency_is_a_words_share_of_its_text(annotator, words):
    (tokens,) = annotator.annotate([" ".join(words)])
    features, _ = match_features(match_keys(tokens), match_keys(tokens))
    lowered = [word.lower() for word in words]
    np.testing.assert_allclose(
        features[:, 3], [lowered.count(w) / len(words) for w in lowered], 1e-6
    )


def test_spacy_gives_its_labels_with_offsets_into_the_untouched_text(spacy_folder):
    annotator, text = load_annotator(str(spacy_folder)), "🏠  in\r\nCork \ud800"
    (tokens,) = annotator.annotate([text])
    written = [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    assert written == ["🏠", "in", "Cork", "\ud800"]
    doc = spacy.load(spacy_folder)(text[:-1] + "?")
    assert labels(annotator, text, "pos") == [token.tag_ for token in doc if not token.is_space]


def test_an_unknown_annotator_is_refused():
    with pytest.raises(HoloQAError, match="no_such_pipeline"):
        load_annotator("no_such_pipeline")
