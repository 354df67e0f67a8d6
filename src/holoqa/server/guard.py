"""Check every request's host and size, and tell browsers to trust nothing from elsewhere."""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from holoqa.limits import MAX_REQUEST_BYTES
from holoqa.server.hosts import Hosts
from holoqa.server.replies import refusal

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
        await app(scope, exchange.receive, exchange.send)


class _Exchange:
    """One request and its reply, as they pass."""

    def __init__(self, receive: Receive, send: Send, has_body: bool) -> None:
        self._receive, self._send = receive, send
        self._unread = has_body
        self._n_bytes = 0

    async def receive(self) -> Message:
        message = await self._next()
        self._n_bytes += len(message.get("body", b""))
        if self._n_bytes > MAX_REQUEST_BYTES:  # a chunked body declares no length
            raise HTTPException(413, _TOO_LARGE)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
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
