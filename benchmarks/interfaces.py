"""Time a question through Python, the command line, HTTP and MCP."""

import asyncio
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from inspect import isawaitable
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from mcp import Client, StdioServerParameters
from peer import TinyRoberta
from scale import filler

from holoqa import Collection, Reader
from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.text.tokeniser import tokenise

HOLOQA = str(Path(sys.executable).with_name("holoqa"))
SIZES = (100, 1000, 10_000, 100_000)
SECONDS = 0.7  # spent on each cell, or one call if that takes longer
PASSAGES = [100, 100_000]
FILTERS = ({}, {"site": "3"})  # a tenth of the passages
N_COMMANDS = 5  # questions, since each starts a process


def milliseconds(call: Callable[[], object]) -> str:
    times: list[float] = []
    while sum(times) < SECONDS:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return f"{1000 * statistics.median(times):,.1f}"


def through_command(question: str, context: str) -> None:
    command = [HOLOQA, "ask", question, "--context", "-"]
    subprocess.run(command, input=context.encode(), capture_output=True, check=True)


@contextmanager
def through_server(*paths: Path) -> Iterator[Callable[..., object]]:
    command = [HOLOQA, "serve", *paths, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            port = int(re.findall(rb":(\d+)", server.stderr.readline())[-1])
            connection = http.client.HTTPConnection("127.0.0.1", port)

            def ask(question: str, context: str | None = None, **others: object) -> object:
                body = json.dumps({"question": question, "context": context, **others}).encode()
                connection.request("POST", "/ask", body, {"Content-Type": "application/json"})
                return json.load(connection.getresponse())["answers"]

            yield ask
        finally:
            server.terminate()


def by_length(readers: dict[str, Reader], examples: Sequence[Example]) -> None:
    """Cut contexts from the examples' passages, and print median milliseconds."""
    question, text = (
        examples[0].question,
        "\n\n".join(dict.fromkeys(one.context for one in examples)),
    )
    ends = tokenise(text)[2]
    contexts = [text[: ends[size - 1]] for size in SIZES]

    def row(name: str, ask: Callable[[str, str], object]) -> None:
        ask(question, contexts[0])
        cells = (milliseconds(partial(ask, question, context)) for context in contexts)
        print(f"| {name} |", " | ".join(cells), "|")

    print("| Tokens |", " | ".join(f"{size:,}" for size in SIZES), "|\n|" + " --- |" * 5)
    for name, reader in readers.items():
        row(f"Python, {name}", reader.ask)
    with through_server() as ask:
        row("HTTP", ask)
    row("Command line, start-up included", through_command)
    row("tinyroberta int8, in Python", TinyRoberta(os.process_cpu_count() or 1).ask)


async def medians(
    asks: dict[str, Callable[..., Any]], questions: Sequence[str]
) -> dict[str, list[float]]:
    """Return each one's median seconds under each filter, in a second round with warm caches.

    They take turns at each question, which spreads the machine's noise evenly.
    """
    found: dict[str, list[float]] = {name: [] for name in asks}
    for where in FILTERS:
        times: dict[str, list[float]] = {name: [] for name in asks}
        for question, (name, ask) in product([*questions, *questions], asks.items()):
            began = time.perf_counter()
            if isawaitable(result := ask(question, where=where)):
                await result
            times[name].append(time.perf_counter() - began)
        for name in asks:
            found[name].append(statistics.median(times[name][len(questions) :]))
    return found


async def by_interface(corpus: Path, questions: Sequence[str]) -> dict[str, list[float]]:
    """Return each interface's :func:`medians`."""

    async def call_tool(question: str, where: dict[str, str]) -> None:
        result = await client.call_tool("ask", {"question": question, "where": where})
        assert not result.is_error, result.content

    def run_command(question: str, where: dict[str, str]) -> None:
        conditions = [f"--where={name}={value}" for name, value in where.items()]
        command = [HOLOQA, "ask", question, corpus, *conditions]
        subprocess.run(command, capture_output=True, check=True)

    ask = Collection.open(corpus).ask
    server = StdioServerParameters(command=HOLOQA, args=["mcp", str(corpus)], env=dict(os.environ))
    with through_server(corpus) as post:
        async with Client(server) as client:
            found = await medians({"Python": ask, "HTTP": post, "MCP": call_tool}, questions)
    command = {"Command line, start-up included": run_command}
    return found | await medians(command, questions[:N_COMMANDS])


def main(
    data: Path, questions: int = 200, passages: Annotated[list[int], typer.Option()] = PASSAGES
) -> None:
    """Ask DATA's questions of collections made of its sentences, and print median milliseconds."""
    examples = read_dataset(data).examples
    asked = [one.question for one in random.Random(0).sample(examples, questions)]
    paragraphs = [*dict.fromkeys(one.context for one in examples)]
    print("| Passages | Interface | No filter | Filtered |\n|" + " --- |" * 4)
    for size in passages:
        with TemporaryDirectory() as scratch:
            os.environ["HOLOQA_CACHE"] = str(Path(scratch, "cache"))
            corpus = Path(scratch, "corpus.jsonl")
            with corpus.open("w") as file:
                for number, text in enumerate(islice(filler(paragraphs), size)):
                    print(json.dumps({"text": text, "site": str(number % 10)}), file=file)
            for name, seconds in asyncio.run(by_interface(corpus, asked)).items():
                cells = " | ".join(f"{1000 * one:,.1f}" for one in seconds)
                print(f"| {size:,} | {name} | {cells} |")


if __name__ == "__main__":
    typer.run(main)
