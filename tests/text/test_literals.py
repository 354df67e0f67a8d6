import re
from itertools import combinations

import pytest

from holoqa.text.literals import widen
from holoqa.text.tokeniser import tokenise

LITERALS = [
    "https://wiki.example.net/Oven_(brick)?view=print&n=2#top",
    "www.example.net/a-b",
    "front.desk+rooms@mail.example.net",
    "/etc/oven/oven.conf",
    "~/.oven/",
    "$HOME/.oven/config.json",
    "conf/extra/oven.conf",
    r"C:\Program Files\Oven\oven.exe",
    "oven.toml",
    ".ovenrc",
    "--dry-run",
    "-v",
    "2.14.1",
    "v3.1",
    "v2.0.0-rc1",
    "$1,250.50",
    "US$40",
    "£3 million",
    "19,90 €",
    "KV-420",
    "7B-11/C",
    "-40",
    "−0.5",
    "+3",
    "±2%",
    ".75",
    "3/4",
    "1 1/2",
    "4:30",
    "4:30 pm",
    "9 a.m.",
    "23:59:59",
    "2031-03-31",
    "31/03/2031",
    "(303) 555-0112",
    "+44 20 7946 0958",
    "C++",
    "2031-03-04T10:00:00+01:00",
    "git@example.net:ovens/brick.git",
    "oven:1.25-slim",
    "<5",
    "≥$2.50",
]


@pytest.mark.parametrize("literal", LITERALS)
@pytest.mark.parametrize(
    "sentence", ["It is {}, they say.", "{}", "(see {})", "Use\n{}. Then stop."]
)
def test_any_part_of_a_literal_becomes_the_whole(literal, sentence):
    _, starts, ends = tokenise(literal)
    text, offset = sentence.format(literal), sentence.index("{}")
    for first, stop in combinations(range(len(starts) + 1), 2):
        start, end = widen(text, offset + starts[first], offset + ends[stop - 1])
        assert text[start:end] == literal


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("from 1990-1995", "1995"),
        ("from 1990–1995", "1990"),
        ("a 24-10 win", "10"),
        ("5%-10% more", "10%"),
        ("a 12-year lease", "12"),
        ("the mid-1990s", "1990s"),
        ("the cost—40 crowns", "40 crowns"),
        ("oats and/or rye", "rye"),
        ("It ended.Then it began", "ended"),
        ("--port=8080", "8080"),
        ("ten dollars ($10.00)", "$10.00"),
        ("the fire of (1931)", "1931"),
        ("<td>5</td>", "5"),
        ("in most homes.:190 Later", "homes"),
    ],
)
def test_other_words_may_be_taken_apart(text, answer):
    start = text.index(answer)
    assert widen(text, start, start + len(answer)) == (start, start + len(answer))


@pytest.mark.parametrize("loss", ["(1,200)", "($40.00)", "$(3.5)"])
@pytest.mark.parametrize("sentence", ["{}", "Net income was {} that year."])
def test_a_loss_keeps_its_brackets(loss, sentence):
    text = sentence.format(loss)
    start, end = widen(text, *re.search(r"[\d,.]+", text).span())
    assert text[start:end] == loss


@pytest.mark.parametrize(
    ("question", "context", "literal"),
    [
        ("Where is the form?", "The form is at {}.", "https://forms.example.net/b/7?copy=2"),
        ("Where do complaints go?", "Complaints go to {}.", "front-desk@example.net"),
        ("How cold does the store get?", "The store gets as cold as {}.", "-18"),
        ("Which option skips the checks?", "The {} option skips the checks.", "--no-verify"),
    ],
)
def test_no_answer_holds_part_of_a_literal(reader, question, context, literal):
    low = context.index("{}")
    high = low + len(literal)
    answers = reader.ask(question, context.format(literal), top_k=20, min_score=0)
    assert literal in answers[0].answer
    assert not any(low < edge < high for one in answers for edge in (one.start, one.end))
