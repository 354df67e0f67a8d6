"""Time one question through Python, the command line and HTTP, on contexts of every size."""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from peer import DistilBert

from holoqa import Reader
from holoqa.datasets.examples import Example
from holoqa.text.tokeniser import tokenise

HOLOQA = str(Path(sys.executable).with_name("holoqa"))
SIZES = (100, 1000, 10_000, 100_000)
SECONDS = 0.7  # spent on each cell, or one call if that takes longer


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
def through_server() -> Iterator[Callable[[str, str], object]]:
    with subprocess.Popen([HOLOQA, "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            port = int(re.findall(rb":(\d+)", server.stderr.readline())[-1])
            connection = http.client.HTTPConnection("127.0.0.1", port)

            def ask(question: str, context: str) -> object:
                body = json.dumps({"question": question, "context": context}).encode()
                connection.request("POST", "/ask", body, {"Content-Type": "application/json"})
                return json.load(connection.getresponse())["answers"]

            yield ask
        finally:
            server.terminate()


def by_length(reader: Reader, examples: Sequence[Example]) -> None:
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
    row("Python", reader.ask)
    with through_server() as ask:
        row("HTTP", ask)
    row("Command line, start-up included", through_command)
    row("DistilBERT int8, in Python", DistilBert(os.process_cpu_count() or 1).ask)
