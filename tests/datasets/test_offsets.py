import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holoqa.datasets.checking import locate
from holoqa.datasets.examples import Reference

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.mark.parametrize(
    ("context", "text", "start", "expected"),
    [
        ("oak, ash, oak", "oak", 11, Reference("oak", 10)),
        ("oak, ash, oak", "oak", 900, Reference("oak", 10)),
        ("often ten", "ten", None, Reference("ten", 6)),
        ("often", "ten", None, Reference("ten", 2)),
        ("an old\r\nmill", "old\nmill", 3, Reference("old\r\nmill", 3)),
        ("oak", "Oak", 0, None),
    ],
)
def test_examples(context, text, start, expected):
    assert locate(context, text, start) == expected


@pytest.mark.parametrize(("filler", "start"), [("🏠" * 6, 12), ("\n" * 6, 12)])
def test_a_miscount_is_undone_though_another_occurrence_is_nearer(filler, start):
    assert locate(filler + "oak and oak", "oak", start) == Reference("oak", 6)


def test_crlf_counted_as_one_is_undone_though_another_occurrence_is_nearer():
    assert locate("\r\n" * 6 + "oak and oak", "oak", 14) == Reference("oak", 20)


@seeded
@given(st.text("ab ", max_size=30), st.text("ab", min_size=1, max_size=3), st.integers(0, 40))
def test_a_wrong_offset_moves_to_the_nearest_occurrence(context, text, start):
    occurrences = [i for i in range(len(context)) if context[i : i + len(text)] == text]
    nearest = min(occurrences, key=lambda i: abs(i - start), default=None)
    assert locate(context, text, start) == (None if nearest is None else Reference(text, nearest))


@seeded
@given(st.text(), st.text(min_size=1).filter(str.strip), st.text(), st.none() | st.integers(0, 99))
def test_an_answer_that_is_present_is_always_found(before, text, after, start):
    context = before + text + after
    found = locate(context, text.strip(), start)
    assert context[found.start : found.start + len(found.text)] == found.text == text.strip()
