"""Check every request's host and size, and tell browsers to trust nothing from elsewhere.

A page on another site can point its own domain at this machine, and then read what the server says.
Its requests still carry that domain, so only names known in advance are answered.
"""

import asyncio
import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_REQUEST_BYTES
from holoqa.server.replies import refusal

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{0,5})?")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_UNKNOWN_HOST = "the Host header does not name this server; --allow-host adds a name"
_TOO_LARGE = f"the request is past the limit of {MAX_REQUEST_BYTES:,} bytes"
_LINGER_SECONDS = 5


class Hosts:
    """Loopback's names, the address that a connection arrived at, and any other ``names``.

    Ports are not compared, since tunnels and containers change them.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = set()
        for name in (*_LOOPBACK, *names):
            if (canonical := _canonical(name)) is None:
                raise HoloQAError(f"{name!r} is not a host name, such as qa.example.org")
            self._names.add(canonical)

    def allow(self, header: str, local_address: str) -> bool:
        """Say whether to answer a request with this Host ``header``."""
        name = _canonical(header)
        return name is not None and (name in self._names or name == _canonical(local_address))


@lru_cache(maxsize=64)
def _canonical(host: str) -> str | None:
    """Spell a name or an address one way, without its port; ``None`` if it is neither."""
    match = _HOST.fullmatch(host.lower())
    if match and match["name"]:
        return match["name"].removesuffix(".")
    try:
        return str(ipaddress.IPv6Address(match["address"] if match else host))
    except ValueError:
        return None


class Guard:
    """ASGI middleware that lets through only requests to one of ``hosts``, of a bounded size."""

    def __init__(self, app: ASGIApp, hosts: Hosts) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        length = int(headers.get("content-length", 0))
        exchange = _Exchange(receive, send, length > 0 or "transfer-encoding" in headers)
        local_address, _ = scope.get("server") or ("", None)
        app = self._app
        if not self._hosts.allow(headers.get("host", ""), local_address):
            app = refusal(400, _UNKNOWN_HOST)
        elif length > MAX_REQUEST_BYTES:
            app = refusal(413, _TOO_LARGE)
        try:
            await app(scope, exchange.receive, exchange.send)
        except asyncio.CancelledError:  # by uvicorn at shutdown, which would log a traceback
            if not exchange.has_replied:
                await refusal(503, "the server is stopping")(scope, receive, send)


class _Exchange:
    """One request and its reply, as they pass."""

    def __init__(self, receive: Receive, send: Send, has_body: bool) -> None:
        self._receive, self._send = receive, send
        self._unread = has_body
        self._n_bytes = 0
        self.has_replied = False

    async def receive(self) -> Message:
        message = await self._next()
        self._n_bytes += len(message.get("body", b""))
        if self._n_bytes > MAX_REQUEST_BYTES:  # a chunked body declares no length
            raise HTTPException(413, _TOO_LARGE)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.has_replied = True
            await self._send({**message, "headers": [*message["headers"], *_HEADERS]})
        elif self._unread and not message.get("more_body"):
            # Hanging up on a client that is still sending would show it a reset, not the reason.
            await self._send({**message, "more_body": True})
            await self._discard_body()
            await self._send({"type": "http.response.body"})
        else:
            await self._send(message)

    async def _discard_body(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while self._unread:
                    await self._next()

    async def _next(self) -> Message:
        message = await self._receive()
        self._unread = message.get("more_body", False)
        return message
