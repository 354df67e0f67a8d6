import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import pytest

from holoqa import HoloQAError
from holoqa.documents.collection import Collection
from holoqa.documents.snapshot import Snapshot

BUILT = "When was the mill built?"
TOWNS = "Cork Lyon Graz Oslo Bern Riga Porto Ghent Turin Leeds".split()  # noqa: SIM905


@pytest.fixture
def towns(folder):
    """More passages than are read whole."""
    for number, town in enumerate(TOWNS):
        sections = [
            f"{kind}\n\nThe {kind} of {town} opened in {1800 + 10 * number + place}."
            for place, kind in enumerate(["bridge", "school", "harbour", "theatre", "prison"])
        ]
        (folder / f"{number}.txt").write_text("\n\n".join(sections))
    return folder


def test_an_answer_says_where_it_is(folder, open_collection):
    (answer,) = open_collection(folder).ask(BUILT)
    assert (answer.answer, answer.start, answer.end) == ("1931", 32, 36)
    assert (answer.source, answer.page) == (str(folder / "mill.md"), None)


def test_pages_and_records(tmp_path, open_collection, write_pdf):
    write_pdf(tmp_path / "a.pdf", [["Cover."], ["The mill was built", "in 1931."]])
    record = {"id": "x\ud800", "text": "\udc00 The lease ends in 2031."}
    (tmp_path / "b.jsonl").write_text(json.dumps(record))
    collection = open_collection([tmp_path / "a.pdf", str(tmp_path / "b.jsonl")])
    (built,), (ends,) = collection.ask(BUILT), collection.ask("When does the lease end?")
    assert (built.answer, built.page) == ("1931", 2)
    assert ends.source == f"{tmp_path / 'b.jsonl'}#x\ud800"
    assert record["text"][ends.start : ends.end] == ends.answer == "2031"


def test_no_answer_unless_one_is_demanded(folder, open_collection):
    collection = open_collection(folder)
    assert collection.ask("Who painted the Mona Lisa?") == []
    assert collection.ask("Who painted the Mona Lisa?", min_score=0)
    assert collection.ask(BUILT, min_score=1) == []


def test_ranked_answers_are_ordered_apart_and_stable(towns, open_collection):
    collection, question = open_collection(towns), "When did the school of Graz open?"
    answers = collection.ask(question, 20)
    assert len(answers) == 20
    assert answers[0].answer == "1821"
    assert all(collection.ask(question, count) == answers[:count] for count in (1, 3, 5))
    for one, other in combinations(answers, 2):
        assert 1 >= one.score >= other.score >= 0
        assert one.source != other.source or one.end <= other.start or other.end <= one.start
    for one in answers:
        assert Path(one.source).read_bytes().decode()[one.start : one.end] == one.answer
        low = one.start - one.passage_start
        assert one.passage[low : low + len(one.answer)] == one.answer


def test_threads_get_the_same_answers(towns, open_collection):
    questions = [f"When did the bridge of {town} open?" for town in TOWNS]
    expected = list(map(open_collection(towns).ask, questions))
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(open_collection(towns).ask, questions * 10)) == expected * 10


def test_one_relevant_passage_wins_among_twenty(folder, open_collection, best):
    for number, town in enumerate(TOWNS * 2):
        (folder / f"{number}.txt").write_text(
            f"The mill road to {town} flooded in {1950 + number}."
        )
    assert best(open_collection(folder), BUILT) == "1931"


def test_a_folder_of_one_file_and_terms_in_every_file(folder, open_collection, best):
    (folder / "lease.txt").unlink()
    collection = open_collection(folder)
    assert best(collection, BUILT) == "1931"
    for number in range(50):
        (folder / f"{number}.txt").write_text("The mill was built in 1931.")
    assert best(collection, BUILT) == "1931"


def test_a_few_passages_are_read_without_a_word_in_common(folder, open_collection):
    for question in ("Construction year?", "Lease duration?", "?!"):
        answers = open_collection(folder).ask(question, 100, min_score=0)
        assert {Path(answer.source).name for answer in answers} == {"lease.txt", "mill.md"}


@pytest.mark.parametrize(
    "question",
    [
        'When was the "mill built?',
        "mill: when AND (built OR -x*) ^~[",
        "Was it in the?",
        "mill\udc80",
    ],
)
def test_questions_have_no_syntax_and_may_be_all_stop_words(towns, open_collection, question):
    assert open_collection(towns).ask(question, min_score=0)


def test_two_megabytes_without_a_blank_line(tmp_path, open_collection, best):
    filler = "Rain fell on the hills all through the long night.\n" * 20_000
    (tmp_path / "a.txt").write_text(f"{filler}The mill was\nbuilt in 1931.\n{filler}")
    assert best(open_collection(tmp_path / "a.txt"), BUILT) == "1931"


def test_what_is_not_followed(folder, open_collection):
    (folder / ".git").mkdir()
    (folder / ".git" / "secret.txt").write_text("The code is 1234.")
    (folder / "photo.jpg").write_bytes(b"\xff\xd8")
    os.mkfifo(folder / "pipe.txt")
    links = {"up": "..", "self.txt": "self.txt", "gone.txt": "nowhere", "again.md": "mill.md"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    collection = open_collection(folder, folder / "lease.txt")
    assert len(collection) == 2
    skipped = [Path(one.path).name for one in collection.skipped]
    assert skipped == ["gone.txt", "photo.jpg", "pipe.txt", "self.txt", "up"]
    assert collection.ask(BUILT)[0].source == str(folder / "mill.md")
    assert len(open_collection(folder / ".git")) == 1


@pytest.mark.parametrize(
    "name", ["a b#1 [x].txt", "-é🏠\n'\".md", "\udcff.txt", "x" * 250 + ".txt"]
)
def test_odd_file_names(folder, open_collection, best, name):
    (folder / "mill.md").rename(folder / name)
    assert best(open_collection(folder), BUILT) == "1931"
    (folder / name).unlink()
    assert len(open_collection(folder)) == 1


def test_a_named_file_is_text_whatever_its_suffix(folder, open_collection, best):
    assert best(open_collection((folder / "mill.md").rename(folder / "NOTES")), BUILT) == "1931"


def test_an_empty_folder_has_no_answer(tmp_path, open_collection):
    assert open_collection(tmp_path).ask(BUILT, min_score=0) == []


def test_bad_input(folder, open_collection):
    (folder / "bad.pdf").write_text("no")
    for paths in ([], [""], [3], ["a\0"], [folder, folder / "missing"], [folder / "bad.pdf"]):
        with pytest.raises(HoloQAError):
            Collection.open(*paths)
    for arguments in ([" "], [None], ["a " * 30_000], [BUILT, 0]):
        with pytest.raises(HoloQAError):
            open_collection(folder).ask(*arguments)


def test_marks_inside_an_answer_do_not_shift_its_sentence(folder, run_holoqa):
    (folder / "mill.md").write_text("# Mill\n\nThe mill was built on 4 **May** 1931 by monks.")
    first, second = run_holoqa("ask", BUILT, folder).stdout.splitlines()
    assert first.startswith("4 May 1931") and first.endswith("mill.md, line 3, under Mill)")
    assert second == "  The mill was built on 4 May 1931 by monks."


def test_the_passages_of_a_file_are_as_it_is_now(folder, open_collection, monkeypatch):
    collection, lease = open_collection(folder), folder / "lease.txt"
    monkeypatch.setattr(Snapshot, "is_current", lambda _: True)  # as in a large folder
    lease.write_text("It has ended.")
    assert [passage.text for passage in collection.passages(str(lease))] == ["It has ended."]
    lease.unlink()
    assert collection.passages(str(lease)) == []
