import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from holoqa.datasets import downloads
from holoqa.datasets.downloads import Source, download
from holoqa.errors import HoloQAError

CONTENT = b"0123456789" * 1000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.n_requests += 1
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(
            {"/cut": CONTENT[:5000], "/corrupt": CONTENT[::-1]}.get(self.path, CONTENT)
        )


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.n_requests = 0
        url = f"http://127.0.0.1:{server.server_port}/"
        sources = {
            name: Source(url, {name: CHECKSUM}) for name in ("one", "cut", "corrupt", "absent")
        }
        sources["pair"] = Source(url, {"a": CHECKSUM, "b": CHECKSUM})
        monkeypatch.setattr(downloads, "SOURCES", sources)
        monkeypatch.setenv("HOLOQA_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_a_file_is_fetched_once_unless_it_goes_bad(server):
    path = download("one")
    assert (download("one").read_bytes(), server.n_requests) == (CONTENT, 1)
    path.write_bytes(b"rot")
    assert (download("one").read_bytes(), server.n_requests) == (CONTENT, 2)


def test_several_files_come_as_their_folder(server):
    assert files_in(download("pair")) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cut", "cannot download"),
        ("corrupt", "checksum"),
        ("absent", "404"),
        ("typo", "choose one or"),
    ],
)
def test_a_failure_leaves_nothing(server, tmp_path, name, cause):
    with pytest.raises(HoloQAError, match=cause):
        download(name)
    assert files_in(tmp_path) == []


def test_ctrl_c_leaves_nothing(server, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(downloads._Bar, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        download("one")
    assert files_in(tmp_path) == []
