import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

TABLE = """\
# Moorings

| Boat    | Owner         | Length |
| ------- | ------------- | ------ |
| Petrel  | Harbour Trust | 9 m    |
| Skua    | Rowing Club   | 12 m   |
| Gannet  | Sea Scouts    | 7 m    |
"""
ROOMS = """\
# Hotel

## Garden room

The rate is 80 euros.

## Tower room

The rate is 125 euros.
"""
LINES = [*TABLE.splitlines(), *ROOMS.splitlines(), "Total: 88.50", "Due: May", "- a key", "```"]
LINES += ["Q: Who?", "====", "a\tb\tc", "\u200b", "🏠 e\u0301", "x" * 1600, "Rain fell. " * 200]


@pytest.mark.parametrize(
    ("question", "context", "answer", "section", "line"),
    [
        ("What is the length of the Skua?", TABLE, "12 m", ("Moorings",), 6),
        ("Who is the owner of the Gannet?", TABLE, "Sea Scouts", ("Moorings",), 7),
        ("What is the rate of the tower room?", ROOMS, "125 euros", ("Hotel", "Tower room"), 9),
        ("What is the rate of the garden room?", ROOMS, "80 euros", ("Hotel", "Garden room"), 5),
        ("What is the total?", "Date: 4 May\r\nTotal: 88.50\r\nTax: 7.10", "88.50", (), 2),
        ("When was it built?", "Rain fell.\n\nIt was built in 1931.", "1931", (), 3),
    ],
)
def test_structure_in_a_context_is_understood(reader, question, context, answer, section, line):
    (found,) = reader.ask(question, context)
    assert (found.answer, found.section, found.line) == (answer, section, line)
    assert context[found.start : found.end] == answer


def test_no_answer_comes_from_a_column_name_or_crosses_a_cell(reader):
    answers = reader.ask("Which column gives the length?", TABLE, top_k=100, min_score=0)
    assert {one.line for one in answers} == {1, 5, 6, 7}
    assert not any("|" in one.answer for one in answers)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(LINES), max_size=14), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_answers_are_slices_of_any_context_and_never_overlap(reader, lines, newline):
    context, taken = newline.join(lines), set()
    for one in reader.ask("What is the length?", context, top_k=8, min_score=0):
        assert context[one.start : one.end] == one.answer == one.answer.strip() != ""
        assert context.startswith(one.passage, one.passage_start)
        assert one.passage[one.start - one.passage_start :].startswith(one.answer)
        assert one.line == context.count("\n", 0, one.start) + 1
        assert taken.isdisjoint(range(one.start, one.end))
        taken.update(range(one.start, one.end))
