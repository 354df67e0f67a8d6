import json
from string import ascii_lowercase, digits, punctuation

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from holoqa.text.tokeniser import tokenise
from holoqa.text.wordpieces import WordPieces

ALPHABET = "abcdeinorstxyz0123456789_.,:-"


@pytest.fixture(scope="module")
def pieces():
    """Every letter, and the runs of letters in some English, to begin a word and to continue it."""
    words = "the unaffable engineer opened a naive cafe and set connections to 4096 in 1000 sites"
    runs = {word[i : i + n] for word in words.split() for i in range(9) for n in (2, 3, 5)}
    runs = sorted((runs - {""}) | set(ascii_lowercase + digits))
    return WordPieces(["[UNK]", "[CLS]", "[SEP]", *punctuation, *runs, *(f"##{r}" for r in runs)])


@pytest.fixture(scope="module")
def bert(pieces):
    """The tokenizers library, set up as BERT's tokeniser is."""
    vocabulary = {piece: index for index, piece in enumerate(pieces.vocabulary)}
    model = {"type": "WordPiece", "vocab": vocabulary, "unk_token": "[UNK]"}
    model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    flags = dict.fromkeys(
        ["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], True
    )
    settings = {
        "normalizer": {"type": "BertNormalizer", **flags},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
    }
    tokenizer = Tokenizer.from_str(json.dumps({"version": "1.0", "model": model, **settings}))
    # The benchmarks' transformers needs a release from before `compile`.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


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
    assert split(pieces, text) == list(bert.encode(text, add_special_tokens=False).ids)


@given(st.lists(st.text(ALPHABET, min_size=1, max_size=12), max_size=5))
def test_pieces_of_any_short_words_are_berts(pieces, bert, words):
    text = " ".join(tokenise(" ".join(words))[0])  # holoqa ends a word after "4:30", BERT does not
    assert split(pieces, text) == list(bert.encode(text, add_special_tokens=False).ids)


@given(st.text(max_size=300))
def test_every_word_has_at_least_one_piece_and_never_many(pieces, word):
    assert 1 <= len(pieces.split(word)) <= 12
