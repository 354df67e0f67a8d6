"""Keep a server busy with many clients, and print its errors and its memory over time."""

import http.client
import json
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import typer

N_DOCUMENTS = 200
N_SAMPLES = 12


def text(number: int) -> str:
    return f"Depot {number} opened in {1800 + number % 200}. Its manager walks the yard each day."


def request(generator: random.Random) -> tuple[str, str, object]:
    """Draw one of the requests that programs and the page make."""
    number = generator.randrange(N_DOCUMENTS)
    question = {"question": f"When did depot {number} open?"}
    pasted = {**question, "context": text(generator.randrange(10**9))}  # so that none is cached
    return generator.choice(
        [
            ("POST", "/ask", pasted),
            ("POST", "/ask", {**question, "top_k": 3}),
            ("POST", "/ask", {**question, "where": {"source": f"{number}*.txt"}}),
            ("POST", "/ask/batch", {"questions": [question, pasted]}),
            ("POST", "/passages", {"source": f"depots/{number}.txt"}),
            ("GET", "/documents", None),
        ]
    )


def client(port: int, seed: int, deadline: float) -> Counter[str]:
    """Send requests until ``deadline``, and count each status or exception."""
    generator, outcomes = random.Random(seed), Counter[str]()
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        while time.monotonic() < deadline:
            method, path, body = request(generator)
            try:
                content = body and json.dumps(body).encode()
                connection.request(method, path, content, {"Content-Type": "application/json"})
                response = connection.getresponse()
                response.read()
                outcomes[str(response.status)] += 1
            except (OSError, http.client.HTTPException) as error:
                outcomes[type(error).__name__] += 1
                connection.close()
    return outcomes


def load(server: psutil.Process, port: int, clients: int, seconds: float) -> None:
    began = time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        results = [pool.submit(client, port, seed, began + seconds) for seed in range(clients)]
        print("| Seconds | Server's memory, MB |\n| --- | --- |")
        for sample in range(1, N_SAMPLES + 1):
            time.sleep(max(began + seconds * sample / N_SAMPLES - time.monotonic(), 0))
            print(f"| {time.monotonic() - began:.0f} | {server.memory_info().rss / 1e6:.0f} |")
    outcomes = sum((result.result() for result in results), Counter[str]())
    n_answered = outcomes.pop("200", 0)
    rate = n_answered / (time.monotonic() - began)
    print(f"\n{clients} clients: {n_answered:,} replies, {rate:.0f} a second.")
    print(f"Errors: {dict(outcomes) or 'none'}")


def main(clients: int = 64, seconds: float = 60) -> None:
    """Serve a generated folder, and send it a mix of requests."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "depots")
        folder.mkdir()
        for number in range(N_DOCUMENTS):
            (folder / f"{number}.txt").write_text(text(number))
        command = [sys.executable, "-m", "holoqa", "serve", str(folder), "--port", "0"]
        environment = {**os.environ, "HOLOQA_CACHE": str(Path(temporary, "cache"))}
        with psutil.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = server.stderr.readline()
                port = re.search(r"http://\S+:(\d+)", line) or sys.exit(line)
                load(server, int(port[1]), clients, seconds)
            finally:
                server.terminate()


if __name__ == "__main__":
    typer.run(main)
