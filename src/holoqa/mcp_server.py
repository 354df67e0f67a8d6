"""Serve a collection to assistants, as Model Context Protocol tools."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from holoqa.documents.collection import Collection
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_TOP_K
from holoqa.reading.answer import Answer
from holoqa.text.blocks import Kind
from holoqa.text.passages import Passage

Question = Annotated[str, Field(description="A whole question, in English.")]
TopK = Annotated[int, Field(ge=1, le=MAX_TOP_K, description="The most results.")]
Where = Annotated[
    dict[str, Any] | None,
    Field(
        description="Only documents with this metadata: a value, or a list of which any will do. "
        'The key "source" takes a glob, as in {"source": "*.pdf"}.'
    ),
]


class _StrictServer(MCPServer):
    """Refuses an unknown argument. The SDK would drop it, and a misnamed filter with it."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if unknown := arguments.keys() - {"question", "top_k", "where"}:
            raise ToolError(f"no argument {min(unknown)!r}: there are question, top_k and where")
        return await super().call_tool(name, arguments, context)


def create_server(collection: Collection) -> MCPServer:
    """Return a server with the tools ``ask`` and ``search``."""
    names = ", ".join(root.name for root in collection.roots)
    server = _StrictServer(
        "holoqa",
        instructions=_encodable(f"Answers from the user's own documents in: {names}."),
        version=version("holoqa"),
        log_level="WARNING",
    )
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)

    @server.tool(annotations=read_only)
    def ask(question: Question, top_k: TopK = 1, where: Where = None) -> CallToolResult:
        """Find one fact (a name, date, amount or phrase) in the user's documents.

        Returns the exact words, their sentence and source, and a score from 0 to 1. Check the
        sentence before you rely on it. If there is no answer, or you need more text, use search.
        """
        with _reporting():
            answers = collection.ask(question, top_k, where=where)
        return _result(answers=[_cited_answer(answer) for answer in answers])

    @server.tool(annotations=read_only)
    def search(question: Question, top_k: TopK = 5, where: Where = None) -> CallToolResult:
        """Find the passages of the user's documents whose words best match a question or keywords.

        Returns their text and source, best first.
        """
        with _reporting():
            hits = collection.search(question, top_k, where=where)
        return _result(passages=[_cited_passage(hit.passage) for hit in hits])

    return server


@contextmanager
def _reporting() -> Iterator[None]:
    """The SDK tells the client the message of a ``ToolError``, and of no other."""
    try:
        yield
    except HoloQAError as error:
        raise ToolError(_encodable(str(error))) from error


def _cited_answer(answer: Answer) -> dict[str, Any]:
    sentence = answer.answer.join(answer.surroundings())
    found = {"answer": answer.answer, "score": round(answer.score, 2), "sentence": sentence}
    return found | _citation(answer, answer.line)


def _cited_passage(passage: Passage) -> dict[str, Any]:
    cells = [one for one in passage.segments if one.kind is Kind.ROW and one.label]
    text, end = f"{passage.caption}\n" if passage.caption else "", 0
    for cell in cells:  # a row says little without its column names
        text += f"{passage.text[end : cell.start]}{cell.label}: "
        end = cell.start
    return {"text": text + passage.text[end:]} | _citation(passage, passage.anchors[0].line)


def _citation(found: Answer | Passage, line: int | None) -> dict[str, Any]:
    place = {"source": found.source, "page": found.page, "line": line, "section": found.section}
    return {name: value for name, value in place.items() if value}


def _result(**content: object) -> CallToolResult:
    text = _encodable(json.dumps(content, ensure_ascii=False))
    return CallToolResult(content=[TextContent(text=text)], structured_content=json.loads(text))


def _encodable(text: str) -> str:
    """Replace the lone surrogates of an odd name or text, which the SDK cannot send."""
    return text.encode(errors="replace").decode()
