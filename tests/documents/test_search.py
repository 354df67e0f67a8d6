import shutil
import unicodedata
from dataclasses import replace

import pytest

from holoqa import Collection, Reader


@pytest.fixture
def crowded(folder):
    """More passages than are read whole, so that search decides."""
    for number in range(45):
        (folder / f"day-{number}.txt").write_text(f"The valve and the compiler rested {number}.")
    return folder


@pytest.mark.parametrize(
    ("asked", "written", "others"),
    [
        ("C", "C", ["C++", "C#"]),
        ("c++", "C++", ["C", "C#"]),
        ("F#", "F#", ["F", "C#"]),
        ("TX90", "TX-90", ["TX-80", "RX-90"]),
        ("tx90", "TX\u201190", ["TX-80", "RX-90"]),
        ("TX-90", "TX90", ["TX80", "RX90"]),
        ("Hollowmere", "Hol\u00adlow\u00admere", ["Hollow", "mere"]),
        ("Orléans", unicodedata.normalize("NFD", "Orléans"), ["Orle", "Lyon"]),
        (unicodedata.normalize("NFD", "Orléans"), "Orléans", ["Orle", "Lyon"]),
        ("Orleans", unicodedata.normalize("NFD", "Orléans"), ["Orle", "Lyon"]),
    ],
)
def test_names_match_however_they_are_written(
    crowded, open_collection, best, asked, written, others
):
    for number, name in enumerate([*others, written]):
        (crowded / f"{number}.txt").write_text(f"The {name} valve costs {40 + number} euros.")
    assert best(open_collection(crowded), f"How much does the {asked} valve cost?") == "42 euros"


def test_a_passage_is_found_by_its_headings_and_column_names(crowded, open_collection):
    (crowded / "a.md").write_text(
        "# Moorings\n\n| Boat | Draught |\n| - | - |\n| Skua | 2 m |\n| Petrel | 3 m |\n"
    )
    collection = open_collection(crowded)
    for word in ("moorings", "draught"):
        assert "Petrel | 3 m" in [hit.passage.text for hit in collection.search(word)]


def test_keywords_are_asked_as_a_question(crowded, open_collection, best):
    (crowded / "a.txt").write_text("Guests may borrow a bicycle. The deposit is 50 euros.")
    assert best(open_collection(crowded), "bicycle deposit") == "50 euros"


def test_copies_of_a_file_give_an_answer_once(folder, open_collection):
    question = "When does the lease end?"
    for number in range(3):
        shutil.copy(folder / "lease.txt", folder / f"lease ({number}).txt")
    answers = [answer.answer for answer in open_collection(folder).ask(question, 4, min_score=0)]
    assert answers[0] == "31 March 2031"
    assert len(set(answers)) == 4


def test_copies_do_not_crowd_other_passages_out(crowded, open_collection):
    for number in range(15):
        (crowded / f"{number}.txt").write_text("The ferry leaves at 9:15.")
    (crowded / "late.txt").write_text("In the winter months the ferry leaves at 10:40 instead.")
    answers = open_collection(crowded).ask("When does the ferry leave?", 2)
    assert {answer.answer for answer in answers} == {"9:15", "10:40"}


def test_the_threshold_is_the_models_own(folder, open_collection, reader):
    question = "When was the mill built?"
    (answer,) = open_collection(folder).ask(question)
    config = reader.model.config
    strict = replace(config.calibration, min_score=answer.score + 0.001)
    model = replace(reader.model, config=replace(config, calibration=strict))
    assert Collection.open(folder, reader=Reader(model)).ask(question) == []
