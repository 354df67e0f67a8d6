import json
from functools import partial

import pytest

from holoqa.documents.retriever import Retriever


@pytest.fixture
def index(run):
    return partial(run, command="index")


def test_what_is_read_and_skipped_is_listed(folder, index):
    (folder / "\x1b[2J.jpg").touch()
    status, out, err = index(".", "--exclude", "lease.*", cwd=folder)
    assert (status, err) == (0, "")
    assert out.splitlines() == [
        "Read mill.md: 1 passage(s)",
        "Skipped [2J.jpg: not a supported kind of file",
        "Skipped lease.txt: matches an exclude pattern",
        "1 passage(s) from 1 file(s); 2 skipped.",
    ]
    report = json.loads(index(folder, "--json")[1])
    assert report["read"] == [
        {"path": str(folder / name), "passages": 1} for name in ("lease.txt", "mill.md")
    ]
    assert [one["path"] for one in report["skipped"]] == [str(folder / "\x1b[2J.jpg")]


def test_clear_deletes_only_indexes(folder, cache, index):
    whole, part = Retriever([folder]).folder, Retriever([folder], ["a"]).folder
    other = Retriever([folder / "mill.md"]).folder
    kept = [cache / "glove", cache / "indexes" / "notes"]
    for path in kept:
        path.mkdir()
    folder.rename(folder.with_name("moved"))
    assert index("--clear", folder.name, cwd=folder.parent) == (0, "Deleted 2 indexes.\n", "")
    assert [path.exists() for path in (whole, part, other)] == [False, False, True]
    assert json.loads(index("--clear", "--json")[1]) == {"deleted": 1}
    assert [path.exists() for path in (other, *kept)] == [False, True, True]


@pytest.mark.parametrize(
    "arguments", [[], ["missing"], ["--clear", ""], ["--clear", "--exclude=a"]]
)
def test_bad_arguments_exit_2(folder, index, arguments):
    stored = Retriever([folder]).folder
    status, out, err = index(*arguments, cwd=folder)
    assert (status, out, err.count("\n"), stored.exists()) == (2, "", 1, True)
