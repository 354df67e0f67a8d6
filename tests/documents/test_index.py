import json
import os
import random
import shutil
import time
import zlib
from pathlib import Path

import pytest

from holoqa.documents import cache as cache_module
from holoqa.documents import conversion, index, snapshot
from holoqa.documents.retriever import Retriever
from holoqa.formats.files import read_passages

BUILT = "When was the mill built?"


def index_files(cache):
    return sorted(cache.glob("indexes/*/*"))


def edit_unseen(path, old, new):
    """Edit in place, keeping the size and the modification time."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_corpus(path, n_records):
    text = "Rain fell on the hills all through the long night. " * 4
    path.write_text("".join(f'{{"id": {n}, "text": "{text}"}}\n' for n in range(n_records)))


@pytest.mark.parametrize("small", [True, False])
@pytest.mark.parametrize("reopened", [True, False])
def test_changes_are_noticed(folder, open_collection, best, monkeypatch, small, reopened):
    if not small:
        monkeypatch.setattr(index, "_SEGMENT_PASSAGES", 1)
    first = open_collection(folder)

    def current():
        return open_collection(folder) if reopened else first

    edit_unseen(folder / "mill.md", b"1931", b"1877")
    assert best(current(), BUILT) == "1877"
    (folder / "new").mkdir()
    (folder / "new" / "a.txt").write_text("Romans built the wall.")
    assert best(current(), "Who built the wall?") == "Romans"
    (folder / "mill.md").write_bytes(b"\0")
    shutil.rmtree(folder / "new")
    collection = current()
    assert {one.source for one in collection.ask(BUILT, 99, min_score=0)} == {
        str(folder / "lease.txt")
    }
    assert [one.path for one in collection.skipped] == [str(folder / "mill.md")]


def test_a_large_folder_is_not_walked_for_every_question(
    folder, open_collection, best, monkeypatch
):
    monkeypatch.setattr(snapshot, "_REST", 1e9)
    for number in range(300):
        (folder / f"{number}.txt").write_text("Rain fell.")
    collection = open_collection(folder)
    (folder / "lease.txt").write_text("Romans made the wall.")
    assert not collection.search("Romans")
    collection.refresh()
    assert collection.search("Romans")
    # Even so, answers are never stale, and new files are seen.
    (folder / "mill.md").write_text("Long ago, the mill was built in 1877.")
    assert best(collection, BUILT) == "1877"
    (folder / "new.txt").write_text("Vikings came.")
    assert collection.search("Vikings")
    monkeypatch.setattr(snapshot, "_REST", 0)
    collection.refresh()
    (folder / "lease.txt").write_text("Normans came.")
    assert collection.search("Normans")


def test_an_updated_index_equals_a_new_one(folder, cache, open_collection):
    (folder / "old.txt").write_text("The mill built xylophones.")
    open_collection(folder)
    (folder / "old.txt").unlink()
    (folder / "a.txt").write_text("The mill burnt in 1950.")
    updated = open_collection(folder).ask(BUILT, 5)
    assert not any(b"xylophon" in path.read_bytes() for path in index_files(cache))
    shutil.rmtree(cache)
    assert open_collection(folder).ask(BUILT, 5) == updated


def stored_bytes(cache):
    return b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())


@pytest.mark.parametrize("seed", range(2))
def test_any_history_gives_a_new_index_and_leaves_no_old_text(folder, cache, monkeypatch, seed):
    monkeypatch.setattr(index, "_SEGMENT_PASSAGES", 16)
    generator, marks = random.Random(seed), {}
    words = ["mill", "rain", "wall", "rent"]  # so few that many passages tie

    def write(name):
        marks[name] = "".join(generator.choices("jkqvwxz", k=12))
        texts = [" ".join(generator.choices(words, k=3)) for _ in range(generator.randint(1, 30))]
        lines = [f"# {text}\n{text} {marks[name]}." for text in texts]
        (folder / name).write_text("\n".join(lines))

    def terms():
        searcher = retriever._state.index._searcher
        return {term for term, _ in searcher.terms_with_prefix("words", "")}

    for number in range(5):
        write(f"{number}.md")
    retriever = Retriever([folder])
    for step in range(4):
        name = generator.choice(sorted(marks))
        mark = marks.pop(name)
        assert mark in terms()
        [write, lambda name: (folder / name).unlink()][step % 2](name)
        write(f"{generator.randrange(5)}-{step}.md")
        retriever.refresh()
        assert mark not in terms()
        assert mark.encode() not in stored_bytes(cache)
    updated = [retriever.search(f"{one} {other}") for one in words for other in words]
    shutil.rmtree(cache)
    retriever = Retriever([folder])
    assert [retriever.search(f"{one} {other}") for one in words for other in words] == updated


@pytest.mark.parametrize("removal", ["deleted", "ignored", "edited"])
def test_a_large_index_forgets_text_and_keeps_its_other_segments(
    folder, cache, monkeypatch, removal
):
    monkeypatch.setattr(index, "_SEGMENT_PASSAGES", 1000)
    write_corpus(folder / "corpus.jsonl", 6000)
    (folder / "a.txt").write_text("Qzjxvkwq")
    Retriever([folder])
    before = set(cache.rglob("*.store"))
    assert b"zjxvkw" in stored_bytes(cache)
    if removal == "deleted":
        (folder / "a.txt").unlink()
    else:
        (folder / {"ignored": ".gitignore", "edited": "a.txt"}[removal]).write_text("a.txt")
    assert Retriever([folder]).search("rain")
    assert b"zjxvkw" not in stored_bytes(cache)
    assert len(before - set(cache.rglob("*.store"))) == 1


def test_what_an_interrupted_update_left_is_removed(folder, cache):
    stored = Retriever([folder]).folder
    (stored / "tmp").mkdir()
    for name in ("tmp/a.store", "b.store"):
        (stored / name).write_text("xylophone")
    Retriever([folder])
    assert b"xylophone" not in stored_bytes(cache)


def test_passages_come_back_as_they_went_in(folder):
    (folder / "a.md").write_text("# É\n\n|a|b|\n|-|-|\n|1 &amp; 2|🏠|\n\nSo:\n\n- x\n- y\n")
    (folder / "b.jsonl").write_text('{"id": 1, "title": "T", "text": "a\\ud800\\u2028\\r\\nb"}')
    passages = [one for path in sorted(folder.iterdir()) for one in read_passages(str(path))]
    assert [hit.passage for hit in Retriever([folder]).search("zebra")] == passages
    in_memory = index.Index.in_memory(iter(passages))
    assert [hit.passage for hit in in_memory.search("zebra", 99)] == passages


def test_each_set_of_excludes_has_its_own_index(folder, cache, open_collection):
    whole, part = open_collection(folder), open_collection(folder, exclude="mill.md")
    files = index_files(cache)
    assert (len(open_collection(folder)), len(open_collection(folder, exclude=["mill.md"]))) == (
        2,
        1,
    )
    assert (len(whole.search(BUILT)), len(part.search(BUILT))) == (2, 1)
    assert index_files(cache) == files


@pytest.mark.parametrize("obstacle", ["", "indexes"])
def test_without_a_cache_the_index_is_in_memory(
    folder, cache, open_collection, best, monkeypatch, obstacle
):
    (cache / obstacle).parent.mkdir(exist_ok=True)
    (cache / obstacle).touch()  # which stops root too, as permissions do not
    with pytest.warns(RuntimeWarning, match="in memory") as caught:
        collection = open_collection(folder)
        assert best(collection, BUILT) == "1931"
        (folder / "a.txt").write_text("Romans built the wall.")
        read = []
        monkeypatch.setattr(
            conversion, "read_passages", lambda path: read.append(path) or read_passages(path)
        )
        assert best(collection, "Who built the wall?") == "Romans"
        assert best(collection, BUILT) == "1931"
    assert [warning.filename for warning in caught] == [
        str(Path(__file__).with_name("conftest.py"))
    ]
    assert read == [str(folder / "a.txt")]


def test_an_index_of_the_first_version_is_replaced(folder, cache, open_collection, best):
    stored = Retriever([folder]).folder
    body = json.dumps({"files": {}, "reasons": {}, "seals": {}}).encode()
    checksum = zlib.crc32(body, zlib.crc32(bytes(stored)))
    (stored / "manifest").write_bytes(b"holoqa index 1 %08x\n%s" % (checksum, body))
    (stored / ".managed.json").write_text("xylophone")
    assert best(open_collection(folder), BUILT) == "1931"
    assert b"xylophone" not in stored_bytes(cache)


def test_the_index_is_private_apart_and_reused(folder, cache, open_collection):
    (folder / "bad.pdf").write_text("no")
    documents, skipped = sorted(folder.rglob("*")), open_collection(folder).skipped
    files = index_files(cache)
    assert open_collection(folder).skipped == skipped != []
    assert index_files(cache) == files
    assert sorted(folder.rglob("*")) == documents
    assert not any(path.stat().st_mode & 0o077 for path in [cache, *cache.rglob("*")])


def test_a_corpus_that_fails_late_leaves_nothing(folder, open_collection, monkeypatch):
    monkeypatch.setattr(index, "_SEGMENT_PASSAGES", 1)
    (folder / "a.jsonl").write_text('{"text": "A."}\n{"text": "B."}\n{"text')
    assert len(open_collection(folder)) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:20]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"1", b"7").replace(b"\0", b"\1")),
        lambda path: path.unlink(),
    ],
    ids=["truncated", "garbled", "missing"],
)
def test_each_file_of_an_index_may_be_damaged(folder, cache, open_collection, best, damage):
    running = open_collection(folder)
    for kind in sorted({path.suffix or path.name for path in index_files(cache)}):
        for path in cache.glob(f"indexes/*/*{kind}"):
            damage(path)
        first, second = (running, None) if kind == ".store" else (None, running)
        assert best(first or open_collection(folder), BUILT) == "1931", kind
        assert best(second or open_collection(folder), BUILT) == "1931", kind


def test_another_version_is_rebuilt(folder, cache, open_collection, best, monkeypatch):
    open_collection(folder)
    files = index_files(cache)
    monkeypatch.setattr(cache_module, "VERSION", cache_module.VERSION + 1)
    assert best(open_collection(folder), BUILT) == "1931"
    assert index_files(cache) != files


def test_unused_indexes_are_removed(folder, cache, open_collection):
    open_collection(folder)
    (old,) = cache.glob("indexes/*/")
    os.utime(old, (0, 0))
    open_collection(folder / "mill.md")
    assert not old.exists()


@pytest.mark.parametrize("updating", [False, True])
def test_killed_while_indexing(folder, cache, open_collection, best, start_ask, updating):
    if updating:
        open_collection(folder)
    before = set(cache.rglob("*.store"))
    edit_unseen(folder / "mill.md", b"1931", b"1877")
    write_corpus(folder / "corpus.jsonl", 15_000)
    with start_ask(BUILT, folder) as process:
        while process.poll() is None and set(cache.rglob("*.store")) <= before:
            time.sleep(0.002)
        process.kill()
    assert process.returncode < 0
    collection = open_collection(folder)
    assert (len(collection), best(collection, BUILT)) == (15_002, "1877")


def test_two_processes_at_once(folder, open_collection, start_ask):
    write_corpus(folder / "corpus.jsonl", 10_000)
    processes = [start_ask(BUILT, folder, "--json") for _ in range(2)]
    first, second = (process.communicate() for process in processes)
    assert first == second
    assert (json.loads(first[0])[0]["answer"], first[1]) == ("1931", "")
    assert len(open_collection(folder)) == 10_002
