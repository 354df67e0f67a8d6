import json
from contextlib import closing

import pytest

from holoqa import HoloQAError
from holoqa.limits import MAX_REQUEST_BYTES
from holoqa.server.guard import Hosts

ASKED = json.dumps({"question": "Who?", "context": ""}).encode()


@pytest.mark.parametrize(
    "host", ["localhost", "LOCALHOST.:1", "127.0.0.1:80", "[::1]:80", "[0::1]", "qa.example.org"]
)
def test_the_servers_own_names_are_answered(bare_server, host):
    assert bare_server.get("/health", headers={"Host": host}).status == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "localhost:80@other.example", "[::1", ""]
)
@pytest.mark.parametrize("path", ["/", "/health"])
def test_other_names_are_refused(bare_server, host, path):
    reply = bare_server.get(path, headers={"Host": host, "X-Forwarded-Host": "localhost"})
    assert reply.status == 400
    assert "--allow-host" in reply.json["detail"]


def test_a_server_on_every_interface_still_checks_names():
    hosts = Hosts(["0.0.0.0"])
    assert hosts.allow("192.0.2.7:8000", local_address="192.0.2.7")
    assert hosts.allow("[2001:DB8::7]:8000", local_address="2001:db8::7")
    assert not hosts.allow("192.0.2.8:8000", local_address="192.0.2.7")
    assert not hosts.allow("other.example", local_address="192.0.2.7")


@pytest.mark.parametrize("name", ["*", "https://qa.example.org", ""])
def test_a_name_that_could_never_match_is_refused(name):
    with pytest.raises(HoloQAError, match="not a host name"):
        Hosts([name])


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("excess", "status"), [(0, 200), (1, 413), (MAX_REQUEST_BYTES, 413)])
def test_size_is_limited(bare_server, chunked, excess, status):
    body = ASKED.ljust(MAX_REQUEST_BYTES + excess)
    headers = {"Connection": "close"}  # as urllib sends, which must still get to see the reason
    reply = bare_server.send("POST", "/ask", iter([body]) if chunked else body, headers)
    assert reply.status == status
    assert status == 200 or f"{MAX_REQUEST_BYTES:,} bytes" in reply.json["detail"]


def test_a_declared_size_is_refused_before_the_body_comes(bare_server):
    assert bare_server.send("POST", "/ask", headers={"Content-Length": str(10**12)}).status == 413


def test_a_client_may_leave_halfway(bare_server):
    with closing(bare_server.connect()) as connection:
        headers = {"Content-Type": "application/json", "Content-Length": "100"}
        connection.request("POST", "/ask", b"{", headers)
    assert bare_server.get("/health").status == 200


@pytest.mark.parametrize("media_type", ["text/plain", "application/x-www-form-urlencoded", ""])
def test_what_another_site_could_post_is_refused(bare_server, media_type):
    reply = bare_server.send("POST", "/ask", ASKED, {"Content-Type": media_type})
    assert reply.status == 415
    assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize(
    "path", ["/lease.txt", "/papers/lease.txt", "/../app.py", "/%2e%2e/secret.txt", "/docs"]
)
def test_only_the_page_is_served(server, path):
    assert server.get(path).status == 404


def test_a_path_given_as_a_context_is_only_text(server, folder):
    context = str(folder.parent / "secret.txt")
    (answer,) = server.ask("What is the safe's code?", context=context, min_score=0)
    assert answer["passage"] == context


def test_the_page_may_load_nothing_from_elsewhere(server):
    for _ in range(2):
        (policy,) = server.get("/").headers.get_all("Content-Security-Policy")
    rules = {name: sources for name, *sources in map(str.split, policy.split(";"))}
    assert rules["default-src"] == rules["frame-ancestors"] == ["'none'"]
    assert all(rules[name] in (["'self'"], ["'none'"]) for name in rules if name.endswith("-src"))
