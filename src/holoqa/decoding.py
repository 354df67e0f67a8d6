"""Bytes into text."""

from holoqa.errors import HoloQAError


def decode(data: bytes) -> str:
    """Decode a text file, dropping its byte-order mark and keeping its line endings."""
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    if match is None:
        raise HoloQAError("not text in a known encoding; save it as UTF-8")
    return str(match)
