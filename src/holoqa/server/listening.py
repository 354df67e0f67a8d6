"""Listen on a port, and serve an app there."""

import faulthandler
import ipaddress
import os
import socket
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from holoqa.errors import HoloQAError

_GRACE_SECONDS, _EXIT_SECONDS = 5, 7  # Docker kills after ten


def listen(host: str, port: int) -> socket.socket:
    """Claim ``port``, or a free one if it is 0. Clients wait there until :func:`run` is called."""
    try:
        # IPv4 first: whoever reaches for "localhost" is surest to try it.
        family, _, _, _, address = min(socket.getaddrinfo(host.strip("[]"), port))
    except (socket.gaierror, UnicodeError) as error:
        raise HoloQAError(f"cannot listen on {host!r}: there is no such host") from error
    try:
        listener = socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else error
        raise HoloQAError(f"cannot listen on {host}, port {port}: {cause}") from error
    # asyncio leaves Nagle's algorithm on for a socket made this way, and each reply's body would
    # then wait for its headers to be acknowledged. Connections inherit this setting.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """Return the address at which a browser on this machine finds ``listener``."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_private(listener: socket.socket) -> bool:
    """Say whether only this machine can reach ``listener``."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted, then give the requests in hand a few seconds to finish."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    _Server(config).run([listener])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:
            # Threads that tokenise megabytes starve the event loop; this timer needs no lock.
            quiet = os.open(os.devnull, os.O_WRONLY)
            faulthandler.dump_traceback_later(_EXIT_SECONDS, exit=True, file=quiet)
        super().handle_exit(sig, frame)
