"""Decide which Host headers name this server.

A page on another site can point its own domain at this machine, and then read what the server says.
Its requests still carry that domain, so only names known in advance are answered.
"""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache

from holoqa.errors import HoloQAError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{0,5})?")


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
