from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer

from holoqa.text.tokeniser import tokenise
from holoqa.text.wordpieces import WordPieces

ALPHABET = "abcdeinorstxyz0123456789_.,:-"


@pytest.fixture(scope="module")
def bert():
    tokenizer = BertWordPieceTokenizer()
    text = (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")
    tokenizer.train_from_iterator(
        [text, " ".join(ALPHABET), f"a{ALPHABET}"], 600, show_progress=False
    )
    return tokenizer


@pytest.fixture(scope="module")
def pieces(bert):
    return WordPieces([bert.id_to_token(index) for index in range(bert.get_vocab_size())])


def split(pieces, text):
    return [piece for word in tokenise(text.lower())[0] for piece in pieces.split(word)]


@pytest.mark.parametrize(
    "text",
    [
        "The unaffable engineer's naïve café opened at 4:30 in the U.S., for $1,000.50.",
        "Set max_connections=4096 in /etc/holoqa.conf (see RFC 7231).",
        "Москва and ☃",
    ],
)
def test_pieces_are_berts(pieces, bert, text):
    ours = [pieces.vocabulary[piece] for piece in split(pieces, text)]
    assert ours == bert.encode(text, add_special_tokens=False).tokens


@given(st.lists(st.text(ALPHABET, min_size=1, max_size=12), max_size=5))
def test_pieces_of_any_short_words_are_berts(pieces, bert, words):
    text = " ".join(tokenise(" ".join(words))[0])  # holoqa ends a word after "4:30", BERT does not
    assert split(pieces, text) == bert.encode(text, add_special_tokens=False).ids


@given(st.text(max_size=300))
def test_every_word_has_at_least_one_piece_and_never_many(pieces, word):
    assert 1 <= len(pieces.split(word)) <= 12
