import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.anyio
QUESTION = "When does the lease end?"
COMMAND = ["-m", "holoqa", "mcp"]


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contracts")
    (folder / "lease.md").write_text("# Lease\n\n## Term\n\nThe lease ends on 31 March 2031.\n")
    (folder / "draft.txt").write_text("The lease ends on 1 May 2029.")
    (folder / "rooms.csv").write_text("Room,Seats\nAtrium,120\nLibrary,35\n")
    (folder / "plan.bin").write_bytes(b"\0")
    records = [
        {"id": "n", "site": "north", "text": "The gate opens at 7 am."},
        {"id": "s", "site": "south", "text": "The gate opens at 9 am."},
        {"id": "odd", "text": "The caf\xe9 sells \ud83d scones."},
    ]
    (folder / "sites.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder


@pytest.fixture(scope="module")
async def client(folder):
    arguments = [*COMMAND, str(folder), "--exclude", "draft*"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server, read_timeout_seconds=60) as client:
        yield client


async def call(client, tool, question, **arguments):
    result = await client.call_tool(tool, {"question": question, **arguments})
    assert not result.is_error
    assert json.loads(result.content[0].text) == result.structured_content
    (found,) = result.structured_content.values()
    return found


async def test_the_tools_need_only_a_question_and_change_nothing(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["ask", "search"]
    for tool in tools:
        assert tool.input_schema["required"] == ["question"]
        assert tool.annotations.read_only_hint


async def test_an_answer_is_cited(client, folder):
    (found,) = await call(client, "ask", QUESTION)
    assert 0 < found.pop("score") <= 1
    assert found == {
        "answer": "31 March 2031",
        "sentence": "The lease ends on 31 March 2031.",
        "source": str(folder / "lease.md"),
        "line": 5,
        "section": ["Lease", "Term"],
    }
    assert await call(client, "ask", "Who composed the opera?") == []


async def test_where_and_exclude_select_documents(client):
    for site, time in [("north", "7 am"), ("south", "9 am")]:
        (found,) = await call(client, "ask", "When does the gate open?", where={"site": site})
        assert time in found["answer"]
    assert await call(client, "search", QUESTION, where={"source": "*.txt"}) == []


async def test_search_gives_a_row_its_column_names(client, folder):
    (found,) = await call(client, "search", "library", top_k=1)
    assert found["source"] == str(folder / "rooms.csv")
    assert "Room: Library" in found["text"]
    assert "Seats: 35" in found["text"]


async def test_half_an_emoji_does_not_stop_the_server(client):
    (found,) = await call(client, "search", "scones", top_k=1)
    assert "caf\xe9 sells" in found["text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"question": " "}, "blank"), ({"question": QUESTION, "top_k": 101}, "top_k")],
)
async def test_bad_input_gets_its_reason(client, arguments, message):
    for tool in ("ask", "search"):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        assert message in result.content[0].text


def test_indexing_prints_nothing_on_standard_output(folder):
    result = subprocess.run([sys.executable, *COMMAND, folder], input=b"", capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"Skipped 1" in result.stderr


def test_a_missing_folder_or_extra_is_named(run_holoqa, tmp_path, monkeypatch):
    assert "nowhere" in run_holoqa("mcp", tmp_path / "nowhere").stderr
    monkeypatch.delitem(sys.modules, "holoqa.mcp_server")
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    result = run_holoqa("mcp", tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "[mcp]" in result.stderr


async def test_a_misnamed_filter_is_refused(client):
    result = await client.call_tool("ask", {"question": QUESTION, "filter": {"site": "south"}})
    assert result.is_error and "no argument 'filter'" in result.content[0].text
