import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

SERVE = [sys.executable, "-m", "holoqa", "serve"]
FILES = {
    "lease.txt": "The lease was signed in Leeds.\r\nThe lease ends on 31 March 2031.\r\n",
    "notes/bridge.md": "🌉🚧 The Tamar bridge 🎉 was opened in 1961. It carries 🚗 four lanes.",
    "<img src=x onerror=alert(1)>.txt": (
        "The museum <script>alert(1)</script> was founded in 1887 <b>by Ada Finch</b> &amp; sons."
    ),
    "corpus.jsonl": (
        '{"id": "wiki://a/b", "text": "The lighthouse was automated in 1982.", "site": "north"}\n'
        '{"id": "c", "text": "The lighthouse was automated in 1995.", "site": "south", "n": 1e999}'
    ),
    "guide.md": "# Harbour\n\n"
    + "".join(f"## Berth {n}\n\nGulls nest here.\n\n" for n in range(30))
    + "## Dredging\n\nThe channel was dredged by **Van** Oord. Silt returns.\n\n"
    + "".join(f"## Buoy {n}\n\nSeals rest here.\n\n" for n in range(30)),
    "parts.csv": "Part,Colour,Price\nHinge,red,$4.20\nBracket,,$7.15\nWasher,grey,$0.35\n",
    "empty.pdf": "",
}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)


@dataclass
class Server:
    """A running ``holoqa serve``, and what it printed on the way up."""

    process: subprocess.Popen
    url: str
    log: str

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=30)

    def send(self, method, path, body=None, headers=None, connection=None):
        with closing(self.connect()) as fresh:
            connection = connection or fresh
            headers = {"Content-Type": "application/json", **(headers or {})}
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def post(self, path, value, **options):
        return self.send("POST", path, json.dumps(value).encode(), **options)

    def ask(self, question, **fields):
        reply = self.post("/ask", {"question": question, **fields})
        assert reply.status == 200, reply.content
        return reply.json["answers"]


@contextmanager
def serving(*arguments):
    command = [*SERVE, "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = ""
            while not (url := re.search(r"http://\S+", log)):
                line = process.stderr.readline()
                assert line, log
                log += line
            yield Server(process, url[0], log)
            if process.poll() is None:
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 0
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private") / "papers"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    (folder / "manual.pdf").write_bytes(pdf("Contents", "The boiler was serviced in June 2019."))
    (folder.parent / "secret.txt").write_text("The safe's code is 4812.")
    return folder


@pytest.fixture(scope="session")
def server(folder):
    with serving(folder) as server:
        yield server


@pytest.fixture(scope="session")
def bare_server():
    """One with no documents."""
    with serving("--allow-host", "QA.example.org") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("chromium is not on PATH")
    with sync_playwright() as playwright:
        # Chromium looks up its maker's hosts at every start, unless it can look up nothing.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", offline])


def pdf(*pages):
    """Write a PDF with one line of text on each page."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    font = "<</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>"
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 595 842]>>",
    ]
    for text in pages:
        stream = f"BT /F 12 Tf 72 720 Td ({text}) Tj ET"
        objects += [
            f"<</Type /Page /Parent 2 0 R /Resources {font} /Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()
