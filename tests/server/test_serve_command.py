import socket
import sys
from urllib.parse import urlsplit

import pytest


@pytest.fixture
def refusal(run_holoqa):
    def run(*arguments):
        result = run_holoqa("serve", "--port", 0, *arguments)
        assert (result.returncode, result.stdout) == (2, "")
        (line,) = result.stderr.splitlines()
        return line

    return run


def test_it_listens_on_loopback_and_says_where(bare_server):
    assert bare_server.url.startswith("http://127.0.0.1:")
    assert len(bare_server.log.splitlines()) == 1


def test_skipped_files_are_counted(server):
    assert "Skipped 1: " in server.log


def test_ipv6_loopback(serve):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with serve("--host", "::1") as server:
        assert server.url.startswith("http://[::1]:")
        assert server.get("/health").status == 200
        assert server.get("/health", headers={"Host": "other.example"}).status == 400


def test_a_port_in_use(refusal, bare_server):
    port = urlsplit(bare_server.url).port
    assert refusal("--port", port).endswith(f"port {port}: address already in use")


def test_a_port_that_cannot_be(refusal):
    assert "--port" in refusal("--port", 65536)


def test_a_blank_host_does_not_mean_every_interface(refusal):
    assert "not a host name" in refusal("--host", "")


def test_a_missing_folder_or_model(refusal, tmp_path):
    assert "absent" in refusal(tmp_path / "absent")
    assert "absent" in refusal("--model", tmp_path / "absent")


def test_a_missing_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "holoqa.server.listening", raising=False)
    assert '".[serve]"' in refusal()
