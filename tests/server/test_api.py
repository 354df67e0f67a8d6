import json
import os
from dataclasses import asdict

import pytest

from holoqa.limits import MAX_REPLY_BYTES

QUESTION = "When was the bridge opened?"
CONTEXT = "🌉🚧 Work began in spring. The bridge 🎉 was opened in 1961. It carries four lanes."


def test_answers_are_those_of_the_library(bare_server, reader):
    answers = bare_server.ask(QUESTION, context=CONTEXT, top_k=3, min_score=0)
    found = reader.ask(QUESTION, CONTEXT, 3, min_score=0)
    expected = json.loads(json.dumps([asdict(one) for one in found]))
    assert [{name: one[name] for name in expected[0]} for one in answers] == expected
    assert len(answers) == 3


def test_offsets_count_code_points(bare_server):
    context = "Nothing else 🙂 happened that year. " * 100 + CONTEXT
    answers = bare_server.ask(QUESTION, context=context, top_k=5, min_score=0)
    assert answers[0]["sentence"] == "The bridge 🎉 was opened in 1961."
    for one in answers:
        assert context[one["start"] : one["end"]] == one["answer"]
        assert context.startswith(one["sentence"], one["sentence_start"])
        assert context.startswith(one["passage"], one["passage_start"])


def test_no_answer_is_an_empty_list(server):
    assert server.ask(QUESTION, context=CONTEXT, min_score=1) == []
    assert server.ask("Who composed Carmen?", min_score=1) == []


def test_an_empty_context_does_not_fall_back_on_the_documents(server):
    assert server.ask("When does the lease end?", context="") == []


def test_documents_are_named_from_the_served_folder_down(server, folder):
    reply = server.post("/ask", {"question": "When was the Tamar bridge opened?"})
    (answer,) = reply.json["answers"]
    assert answer["source"] == "papers/notes/bridge.md"
    text = (folder.parent / answer["source"]).read_text(encoding="utf-8")
    assert text[answer["start"] : answer["end"]] == "1961"
    assert folder.parent.name.encode() not in reply.content


def test_an_answer_from_a_pdf_has_its_page(server):
    (answer,) = server.ask("When was the boiler serviced?")
    assert (answer["source"], answer["page"]) == ("papers/manual.pdf", 2)


def test_an_answer_from_markdown_has_its_section_line_and_rendered_sentence(server, folder):
    (answer,) = server.ask("Who dredged the channel?")
    assert answer["section"] == ["Harbour", "Dredging"]
    assert "**Van** Oord" in (folder / "guide.md").read_text().splitlines()[answer["line"] - 1]
    assert answer["sentence"] == "The channel was dredged by Van Oord."


def test_several_paths_keep_distinct_names(serve, tmp_path):
    texts = {
        "2030/notes/a.txt": "The mill was built in 1790.",
        os.fsdecode(b"2031/notes/caf\xe9.txt"): "The cafe was opened in 1925.",
        "loose/quay.txt": "The quay was widened in 1848.",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    paths = (tmp_path / name for name in ("2030/notes", "2031/notes", "loose/quay.txt"))
    with serve(*paths) as server:
        for name, text in texts.items():
            (answer,) = server.ask(
                "When?", min_score=0, where={"source": name.replace("\udce9", "*")}
            )
            assert answer["source"] == name
            source = name.replace("\udce9", "\ufffd")
            (passage,) = server.post("/passages", {"source": source}).json["passages"]
            assert passage["segments"][0]["text"] == text


def test_a_batch_equals_its_questions_asked_alone(server):
    questions = [
        {"question": QUESTION, "context": CONTEXT},
        {"question": "When does the lease end?"},
        {"question": QUESTION, "context": ""},
        {"question": "How many lanes are there?", "context": CONTEXT},
    ]
    reply = server.post("/ask/batch", {"questions": questions, "top_k": 2})
    assert reply.json["results"] == [{"answers": server.ask(**one, top_k=2)} for one in questions]
    assert server.post("/ask/batch", {"questions": []}).json == {"results": []}


def test_a_long_batch_keeps_its_order(bare_server):
    years = [str(year) for year in range(1800, 1870)]
    questions = [
        {"question": "When was it built?", "context": f"It was built in {y}."} for y in years
    ]
    results = bare_server.post("/ask/batch", {"questions": questions}).json["results"]
    assert [one["answers"][0]["answer"] for one in results] == years


def test_a_small_request_cannot_have_a_huge_reply(bare_server):
    # Every answer's passage holds the one long word.
    context = f"{'x' * 900_000} {'. Mill '.join(map(str, range(70)))}"
    asked = {"question": "Which?", "context": context, "min_score": 0}
    assert len(bare_server.ask(**asked, top_k=2)) == 2
    reply = bare_server.post("/ask", {**asked, "top_k": 100})
    assert reply.status == 422
    assert f"limit of {MAX_REPLY_BYTES:,} bytes" in reply.json["detail"]


def test_tokens_have_the_tags_that_the_model_reads(bare_server, reader):
    tokens = bare_server.post("/tokens", {"text": CONTEXT}).json["tokens"]
    assert all(CONTEXT[one["start"] : one["end"]] == one["text"] for one in tokens)
    (tags,) = (one["tags"] for one in tokens if one["text"] == "1961")
    assert list(tags) == list(reader.model.config.architecture.slots)
    assert tags["ent"] == "DATE"
    assert bare_server.post("/tokens", {"text": " "}).json == {"tokens": []}


def test_health_says_whether_there_are_documents(server, bare_server):
    assert server.get("/health").json.items() >= {"status": "ok", "documents": True}.items()
    assert bare_server.get("/health").json["documents"] is False


def test_openapi_describes_what_is_sent(server):
    document = server.get("/openapi.json").json
    paths = {"/ask", "/ask/batch", "/documents", "/passages", "/tokens", "/health"}
    assert set(document["paths"]) == paths
    schemas = document["components"]["schemas"]
    assert set(schemas["Answer"]["required"]) == set(server.ask(QUESTION)[0])
    assert "HTTPValidationError" not in schemas


def test_a_byte_order_mark_and_a_charset_are_fine(bare_server):
    body = json.dumps({"question": QUESTION, "context": CONTEXT}).encode("utf-8-sig")
    headers = {"Content-Type": "application/json; charset=UTF-8"}
    assert bare_server.send("POST", "/ask", body, headers).status == 200


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("/ask", {"question": " \u200b", "context": "x"}, "the question is blank"),
        ("/ask", {"question": "x" * 10_001, "context": "x"}, "limit of 10,000 characters"),
        ("/ask", {"question": "Who?"}, "this server has no documents"),
        ("/ask", {"context": "x"}, "question: this field is required"),
        ("/ask", {"qestion": "Who?"}, "qestion: there is no such field"),
        ("/ask", {"question": "Who?", "path": "secret.txt"}, "path: there is no such field"),
        ("/ask", {"question": "Who?", "x" * 10_000: 1}, "there is no such field"),
        ("/ask", {"question": 7}, "question: input should be a valid string"),
        ("/ask", {"question": "Who?", "top_k": 0}, "top_k: input should be greater than"),
        ("/ask", {"question": "Who?", "top_k": 10**400}, "top_k: "),
        ("/ask", {"question": "Who?", "top_k": True}, "top_k: input should be a valid integer"),
        ("/ask", {"question": "Who?", "min_score": 2}, "min_score: input should be less than"),
        ("/ask", {"question": "Who?", "min_score": 10**400}, "min_score: "),
        ("/ask", {"question": "Who?", "context": "x" * 1_000_001}, "a word is past the limit"),
        ("/ask", ["Who?"], "body: expected a JSON object"),
        ("/ask", None, "body: "),
        ("/ask/batch", {"questions": ["Who?"]}, "questions[0]: expected a JSON object"),
        ("/ask/batch", {"questions": [{"question": ""}]}, "questions[0]: the question is blank"),
        ("/ask/batch", {"questions": [{"question": "?"}] * 10_001}, "at most 10000 items"),
        ("/ask/batch", {"questions": [{"question": "?"}] * 1_001, "top_k": 100}, "100,000 answers"),
        ("/ask", {"question": "Who?", "where": "north"}, "where: input should be a valid dict"),
        ("/ask", {"question": "Who?", "context": "x", "where": {"a": 1}}, "leave out the context"),
        ("/passages", {}, "either a source or a context"),
        ("/passages", {"source": "a", "context": "b"}, "either a source or a context"),
        ("/tokens", {"text": "x " * 50_001}, "at most 100000 characters"),
    ],
)
def test_a_senseless_request_gets_one_short_message(bare_server, path, value, message):
    reply = bare_server.post(path, value)
    assert reply.status == 422
    assert message in reply.json["detail"]
    assert len(reply.content) < 200


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(b'{"question": "Who?"', id="cut short"),
        pytest.param(b"[" * 100_000 + b"]" * 100_000, id="deep"),
        pytest.param(rb'{"question": "Who\ud83d?", "context": "x"}', id="lone surrogate"),
        pytest.param(rb'{"\udc00": 1}', id="lone surrogate in a name"),
        pytest.param(b'{"question": "Who?", "min_score": NaN}', id="NaN"),
        pytest.param(b'{"question": "caf\xe9?"}', id="not UTF-8"),
        pytest.param(b'{"top_k": ' + b"9" * 10_000 + b"}", id="endless number"),
    ],
)
def test_malformed_json_is_refused(bare_server, body):
    reply = bare_server.send("POST", "/ask", body)
    assert reply.status == 400
    assert reply.json["detail"].startswith("the body is not valid JSON: ")


def test_the_wrong_method_is_refused(bare_server):
    reply = bare_server.get("/ask")
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
