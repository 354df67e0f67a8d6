import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from Stemmer import Stemmer

from holoqa.text.annotators import load_annotator
from holoqa.text.features import stem_number, stem_numbers
from holoqa.vectors.table import bundled_vectors

ANNOTATOR = load_annotator()
WORDS = "lint linted linting run running runs server01 server02 maria marion été 東京 東京都 ."


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=6)))
def test_known_and_unknown_words_match_where_their_stems_do(words):
    (tokens,) = ANNOTATOR.annotate([" ".join(words)])
    stems = Stemmer("english").stemWords(tokens.lowered)
    assert [tokens.lemmas.index(one) for one in tokens.lemmas] == [
        stems.index(one) for one in stems
    ]


def test_the_stored_stems_are_the_vocabularys():
    words = bundled_vectors().words
    stored = stem_numbers(words, bundled_vectors().rows(words))
    # Snowball's releases differ on a few words.
    assert np.equal(stored, [stem_number(word) for word in words]).mean() > 0.995
