import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holoqa.text.blocks import Anchor, Block, Kind, Part
from holoqa.text.passages import MAX_CHARACTERS, split_passages
from holoqa.text.sentences import iter_paragraphs, sentence_around, sentence_spans

PIECES = ["Word", "word", "Dr.", "1.", ".", "?", '"', ":", "# ", "- ", "🏠", " ", " ", "\t", "\xa0"]
PIECES += ["\n", "\r", "\r\n", "\n\n", "\f", "\x1c", "\u2029", "It rained all day. " * 30]
PIECES += ["x" * 900, " " * 900, "and so on " * 80]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


def passages_of(text):
    blocks = [
        Block(Kind.PARAGRAPH, text[start:end], anchors=(Anchor(0, start, end),))
        for start, end in iter_paragraphs(text)
    ]
    return list(split_passages(Part(blocks, source=text, verbatim=True)))


def passage_spans(text):
    return [(passage.start, passage.start + len(passage.text)) for passage in passages_of(text)]


def cut(split, text):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize("split", [sentence_spans, passage_spans])
@given(text=texts)
def test_spans_are_ordered_and_leave_out_only_whitespace(split, text):
    previous = 0
    for start, end in split(text):
        assert previous <= start < end
        assert not text[previous:start].strip()
        assert text[start:end] == text[start:end].strip()
        previous = end
    assert not text[previous:].strip()


@given(texts)
def test_passages_are_bounded(text):
    assert all(end - start <= MAX_CHARACTERS for start, end in passage_spans(text))


@given(texts, st.data())
def test_the_sentence_around_a_span_holds_it(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, len(text)))
    low, high = sentence_around(text, start, end)
    assert 0 <= low <= start <= end <= high <= len(text)


@given(
    lengths=st.lists(st.integers(1, 60), min_size=1, max_size=40),
    width=st.integers(20, 100),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_wrapped_sentences_stay_whole(lengths, width, newline):
    sentences = [f"Start {'of Cork ' * length}end." for length in lengths]
    text = newline.join(textwrap.wrap(" ".join(sentences), width))
    assert [" ".join(one.split()) for one in cut(sentence_spans, text)] == sentences
    assert all(one.startswith("Start") and one.endswith("end.") for one in cut(passage_spans, text))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith of the U.S. Navy paid 3.5 euros, e.g. Monday's fee.", "He left."],
        ["See No. 5 and Fig. 2 of Acme Ltd. (the tenant).", "He said no.", "Then he went."],
        ['She said "Stop."', "Why?", "Nobody knows.[1]", "It was 1931.", "1932 followed."],
    ],
)
def test_abbreviations_quotes_and_numbers(sentences):
    assert cut(sentence_spans, " ".join(sentences)) == sentences


def test_headings_items_and_rows_are_sentences():
    lines = ["# Terms", "Bring these:", "1. A key", "- A pen", "| a | b |", "| c | d |"]
    assert cut(sentence_spans, "\n".join(lines)) == lines


def test_sentence_around():
    text = "One fell. Two\nrose. Three sat."
    assert sentence_around(text, 14, 18) == (10, 19)
    assert sentence_around(text, 4, 13) == (0, 19)


def test_headings_stay_with_what_they_introduce():
    sections = [f"Part {n}\n\nDetails\n\n{'It rained all day. ' * 20}Done." for n in range(3)]
    assert cut(passage_spans, "\n\n".join(sections)) == sections


def test_headings_stay_with_their_text_when_there_is_no_blank_line():
    text = "".join(f"# Part {n}\n{'It rained. ' * (n % 17 + 1)}\n" for n in range(200))
    assert all(passage.endswith("rained.") for passage in cut(passage_spans, text))


@pytest.mark.parametrize("unit", [".", " ", "\r", "a", "a ", "a.", "A. ", "a\n", "a\n\n", "\n "])
def test_long_runs_of_one_thing_lose_nothing(unit):
    text = f"a{unit * (100_000 // len(unit))}a"
    assert "".join("".join(cut(passage_spans, text)).split()) == "".join(text.split())


@given(texts, st.data())
def test_a_span_of_a_passage_is_located_in_its_source(text, data):
    for passage in passages_of(text):
        start = data.draw(st.integers(0, len(passage.text) - 1))
        end = data.draw(st.integers(start + 1, len(passage.text)))
        place = passage.locate(start, end)
        assert text[place.start : place.end] == passage.text[start:end]
        if not passage.text[start].isspace():
            assert place.line == len(re.split("\r\n|\r|\n", text[: place.start]))


def test_a_passage_knows_the_headings_above_it():
    outline = [(1, "Fleet"), (2, "Vans"), (3, "Tyres"), (2, "Boats"), (1, "Staff")]
    blocks = []
    for level, title in outline:
        blocks += Block(Kind.HEADING, title, level), Block(Kind.PARAGRAPH, "It is so.")
    assert [" > ".join(passage.section) for passage in split_passages(Part(blocks))] == [
        "Fleet",
        "Fleet > Vans",
        "Fleet > Vans > Tyres",
        "Fleet > Boats",
        "Staff",
    ]


def test_the_rest_of_a_long_list_knows_its_lead_in():
    items = [Block(Kind.ITEM, f"A rope of {n} metres. " * 5 + "Coiled.", 1) for n in range(20)]
    lead_in = Block(Kind.PARAGRAPH, "We sail at dawn. Each boat carries:")
    first, *others = split_passages(Part([lead_in, *items]))
    assert first.text.startswith(lead_in.text)
    assert {passage.caption for passage in others} == {"Each boat carries:"}


def test_offsets_start_again_on_each_page():
    blocks = [
        Block(Kind.PARAGRAPH, "Rain fell.", page=1),
        Block(Kind.PARAGRAPH, "The mill was built in 1931.", page=1, page_breaks=(13,)),
        Block(Kind.PARAGRAPH, "It burned.", page=2),
    ]
    pages = {1: "Rain fell.\n\nThe mill was ", 2: "built in 1931.\n\nIt burned."}
    (passage,) = split_passages(Part(blocks))
    for word, page in [("mill", 1), ("1931", 2), ("burned", 2)]:
        start = passage.text.index(word)
        place = passage.locate(start, start + len(word))
        assert (place.page, pages[page][place.start : place.end]) == (page, word)
