import os
import random
import sys

import pytest

from holoqa import Collection, Document
from holoqa.server.documents import Documents, UnavailableError

LIGHTHOUSE = "When was the lighthouse automated?"


def marks(reply):
    segments = (one for passage in reply.json["passages"] for one in passage["segments"])
    return [one["text"][slice(*one["mark"])] for one in segments if one["mark"]]


def test_where_selects_records_and_their_metadata_comes_back(server):
    (north,) = server.ask(LIGHTHOUSE, where={"site": "north"})
    assert (north["answer"], north["metadata"]) == ("1982", {"site": "north"})
    assert north["source"] == "papers/corpus.jsonl#wiki://a/b"
    batch = {"questions": [{"question": LIGHTHOUSE}], "where": {"site": ["east", "south"]}}
    ((south,),) = (one["answers"] for one in server.post("/ask/batch", batch).json["results"])
    assert (south["answer"], south["metadata"]) == ("1995", {"site": "south", "n": None})
    assert server.ask(LIGHTHOUSE, where={"source": "papers/*#c"})[0]["answer"] == "1995"
    assert server.ask(LIGHTHOUSE, where={"site": "east"}, min_score=0) == []


@pytest.mark.parametrize(
    "where", [{"site": {"not": 1}}, {"source": "*[z-a]"}, {"source": 7}, {"source": "*a" * 3_000}]
)
def test_a_bad_filter_is_the_clients_fault(server, folder, where):
    reply = server.post("/ask", {"question": LIGHTHOUSE, "where": where})
    assert reply.status == 422
    assert reply.json["detail"].startswith("where: ")
    assert folder.parent.name not in reply.json["detail"]


@pytest.mark.parametrize("parents", [["h[i]"] * 3, ["h[i]", "h[i]/b", "h[i]/b/a"]])
def test_a_glob_selects_as_if_the_names_were_the_whole_paths(tmp_path, reader, parents):
    roots = {name: tmp_path / one for name, one in zip(["a", "ab", "b.txt"], parents, strict=True)}
    names = ["a/a.txt", "a/b/a.txt", "a/b/[b].txt", "ab/b.txt", "ab/a/ab.txt", "b.txt"]
    texts = {name: f"It was built in {year}." for year, name in enumerate(names, 1900)}
    for name, text in texts.items():
        path = roots[name.partition("/")[0]].joinpath(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    roots = [parent / name for name, parent in roots.items()]
    served = Documents(Collection.open(roots, reader=reader))
    in_memory = [Document(text, id=name) for name, text in texts.items()]
    oracle = Collection.from_documents(in_memory, reader=reader)
    generator = random.Random(0)
    pieces = ["a", "b", "/", "a/", "b/", "*", "*", "**/", "?", "[ab]", "[!a]", ".txt", "h"]
    globs = ["".join(generator.choices(pieces, k=generator.randint(1, 5))) for _ in range(25)]
    for glob in [*globs, *names, "./a/*", f"{tmp_path}/*", "*h?i?*", "b/*", "a/b*", "[b].txt"]:
        where = {"source": glob}
        expected = {hit.passage.source for hit in oracle.search("built", where=where)}
        assert {
            one.source for one in served.ask("When was it built?", 100, 0, where)
        } == expected, glob


def test_documents_are_listed_without_the_servers_paths(server, bare_server, folder):
    reply = server.get("/documents")
    files = {str(path.relative_to(folder.parent)) for path in folder.rglob("*.*")}
    assert {one["source"] for one in reply.json["documents"]} == files - {"papers/empty.pdf"}
    (skipped,) = reply.json["skipped"]
    assert skipped["source"] == "papers/empty.pdf"
    assert skipped["reason"]
    assert folder.parent.name.encode() not in reply.content
    assert bare_server.get("/documents").json == {"documents": [], "skipped": []}


def test_a_converters_message_and_a_failure_do_not_give_paths_away(tmp_path, reader, monkeypatch):
    def fail(path):
        raise RuntimeError(f"cannot map {path} with {sys.executable}")

    (tmp_path / "notes.txt").write_text("The mill was built in 1790.")
    monkeypatch.setattr("holoqa.formats.plain.read", fail)
    documents = Documents(Collection.open(tmp_path, reader=reader))
    _, (skipped,) = documents.listing()
    assert skipped.reason == "its converter failed"
    (tmp_path / "page.html").write_text("<p>The mill was rebuilt in 1820.")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with pytest.raises(UnavailableError) as failure:
        documents.ask("When was the mill rebuilt?", 1, None, {"source": "*.html"})
    assert os.sep not in str(failure.value)


@pytest.mark.parametrize("question", [LIGHTHOUSE, "Who dredged the channel?", "Price of a hinge?"])
def test_every_answer_is_found_again_in_a_bounded_stretch(server, question):
    answers = server.ask(question, top_k=5, min_score=0)
    assert answers
    for answer in answers:
        reply = server.post("/passages", {"source": answer["source"], "around": answer})
        assert marks(reply) == [answer["answer"]]
        assert len(reply.json["passages"]) <= 20


def test_an_answer_is_found_in_a_context_that_repeats_itself(bare_server):
    context = "The mill was built in 1790. " * 300
    for answer in bare_server.ask("When was it built?", context=context, top_k=20, min_score=0):
        reply = bare_server.post("/passages", {"context": context, "around": answer})
        (passage,) = reply.json["passages"]
        assert passage["segments"][0]["mark"] == [answer["start"], answer["end"]]


def test_only_served_documents_can_be_opened(server, folder):
    names = ["secret.txt", "papers/../secret.txt", "papers/empty.pdf", "papers", "papers/*", ""]
    for source in [*names, str(folder.parent / "secret.txt"), str(folder / "lease.txt")]:
        reply = server.post("/passages", {"source": source})
        assert (reply.status, reply.json) == (404, {"detail": "no such document is served"})


def test_the_list_and_the_text_follow_the_files(serve, tmp_path):
    notes, plan = tmp_path / "notes.txt", tmp_path / "plan.txt"
    notes.write_text("The mill was built in 1790.")
    plan.write_text("The draft is private.")
    with serve(tmp_path, "--exclude", "plan.*") as server:
        (answer,) = server.ask("When was the mill built?")
        asked = {"source": answer["source"], "around": answer}
        assert server.post("/passages", {"source": f"{tmp_path.name}/plan.txt"}).status == 404
        notes.write_text("The mill was built in 1820.")
        assert "ask again" in server.post("/passages", asked).json["detail"]
        notes.unlink()
        assert server.get("/documents").json == {"documents": [], "skipped": []}
        assert server.post("/passages", {"source": answer["source"]}).status == 404


def test_a_served_folder_that_has_gone_is_a_fault(tmp_path, reader):
    (folder := tmp_path / "papers").mkdir()
    (folder / "a.txt").write_text("The lighthouse was automated in 1982.")
    documents = Documents(Collection.open(folder, reader=reader))
    folder.rename(tmp_path / "moved")
    with pytest.raises(UnavailableError):
        documents.ask(LIGHTHOUSE, 1, None, None)
