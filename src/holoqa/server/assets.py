"""Serve the page from memory, so that no request ever leads to a file being opened."""

from collections.abc import Iterator
from pathlib import Path

from starlette.responses import Response
from starlette.routing import Route

_FOLDER = Path(__file__).with_name("page")
# Not left to mimetypes, which on Windows may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def page_routes() -> Iterator[Route]:
    """Yield one fixed route for each of the page's files."""
    for suffix, media_type in _TYPES.items():
        for file in _FOLDER.glob(f"*{suffix}"):
            path = "/" + file.name.removesuffix("index.html")
            yield Route(path, Response(file.read_bytes(), media_type=media_type), methods=["GET"])
