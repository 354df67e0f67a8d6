import datetime
import fnmatch
import json
import random

import pytest

from holoqa import Collection, Document, HoloQAError

RENT = "What is the rent?"
SITES = ["north", "south", "east"]


@pytest.fixture(scope="module")
def leases():
    return [
        Document(
            f"The rent is {500 + number} euros.",
            id=f"{SITES[number % 3]}/lease-{number}",
            metadata={"site": SITES[number % 3], "floor": number % 50, "tags": ["let", number % 4]},
        )
        for number in range(300)
    ]


@pytest.fixture(scope="module")
def collection(leases, reader):
    return Collection.from_documents(iter(leases), reader=reader)


def test_a_filter_applies_inside_the_search(collection, leases):
    (answer,) = collection.ask(RENT, where={"site": "east", "floor": 49, "tags": 3})
    assert (answer.answer, answer.source) == ("799 euros", "east/lease-299")
    assert answer.metadata == leases[299].metadata
    assert leases[299].text[answer.start : answer.end] == answer.answer
    assert collection.ask(RENT, where={"site": "west"}) == []
    assert collection.ask(RENT, where={"site": []}) == []


def test_filters_select_what_python_does(collection, leases):
    generator = random.Random(0)
    globs = ["*", "north/*", "*-1?", "*/lease-[12]*", "*[!0-4]", "east/lease-2", "*.txt"]
    for _ in range(40):
        floors, glob = (
            generator.sample(range(50), generator.randint(1, 40)),
            generator.choice(globs),
        )
        hits = collection.search("rent", 1000, where={"floor": floors, "source": glob})
        assert {hit.passage.source for hit in hits} == {
            one.id
            for one in leases
            if one.metadata["floor"] in floors and fnmatch.fnmatchcase(one.id, glob)
        }


def test_a_filter_changes_no_score(collection):
    question = "Is the rent 731 euros?"
    assert collection.search(question, 1, where={"site": "north"}) == collection.search(question, 1)


def test_metadata_comes_back_as_it_was_given_and_nothing_is_written(reader, cache):
    metadata = {"signed": datetime.date(2031, 5, 4), "page": "x" * 20_000, "paid": True}
    metadata["source"] = "crm"
    documents = [Document("The rent is 5 euros.", id=7, metadata=metadata), "The rent is 6 euros."]
    collection = Collection.from_documents(documents, reader=reader)
    conditions = [("signed", metadata["signed"]), ("signed", "2031-05-04"), ("source", "crm")]
    for name, value in [*conditions, ("paid", "true"), ("paid", "True")]:
        (answer,) = collection.ask(RENT, where={name: value})
        assert (answer.source, answer.metadata) == ("7", metadata)
    assert collection.sources == ["7", "1"]
    assert not cache.exists()


def test_files_and_records_are_selected_on_the_command_line(folder, run_holoqa):
    records = [
        {"id": "a", "text": "The rent is 10 euros.", "Year": 2030},
        {"id": "b", "text": "The rent is 20 euros.", "metadata": {"Year": 2031}},
    ]
    (folder / "old [2].jsonl").write_text("\n".join(map(json.dumps, records)))

    def ask(condition):
        printed = run_holoqa("ask", RENT, folder, "--json", "--where", condition).stdout
        return [(one["answer"], one["metadata"]) for one in json.loads(printed)]

    assert ask("Year=2031") == ask("source=*#b") == [("20 euros", {"Year": 2031})]
    assert ask(f"source={folder / 'old [2].jsonl#a'}") == [("10 euros", {"Year": 2030})]
    assert ask("source=lease.txt") == ask("source=documents/*.txt") == [("900 euros", {})]
    assert ask("source=old [2].jsonl#a") == [("10 euros", {"Year": 2030})]
    assert ask("source=ease.txt") == []


def test_another_retrievers_hits_are_read_as_one(reader):
    hits = [
        Document("Granite is a coarse rock.", id="a"),
        Document("It opened in 1964.", id="b", title="Harbour bridge", metadata={"rank": 2}),
        Document("It opened in 1802.", id="c", title="Town theatre"),
    ]
    best, second = reader.ask_documents("When did the harbour bridge open?", hits, 2)
    assert (best.answer, best.source, best.metadata) == ("1964", "b", {"rank": 2})
    assert hits[1].text[best.start : best.end] == "1964"
    assert best.score > second.score
    assert reader.ask_documents("Who composed the opera?", hits[:1]) == []
    assert reader.ask_documents(RENT, []) == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.ask(RENT, where="north"), "must be a dict"),
        (lambda c: c.ask(RENT, where={"floor": {"$gt": 3}}), "not a dict"),
        (lambda c: c.ask(RENT, where={"source": "[z-a]"}), "as a glob"),
        (lambda c: c.search(RENT, 0), "top_k"),
        (lambda c: c.from_documents("The rent is 5."), "list of documents"),
        (lambda c: c.from_documents([{"text": "a"}]), "not dict"),
        (lambda c: c.from_documents([Document("a", id=1), Document("b", id="1")]), "the id '1'"),
        (lambda c: Document("a", metadata={1: 2}), "keys are text"),
    ],
)
def test_bad_input_is_named(collection, call, cause):
    with pytest.raises(HoloQAError, match=cause):
        call(collection)
