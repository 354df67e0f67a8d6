"""``holoqa serve`` and ``holoqa mcp``"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.index import summarise_skipped
from holoqa.cli.terminal import warn
from holoqa.errors import needs_extra


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, help="Files or folders to ask.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one.")
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="Another name that clients may use; may be repeated.",
)
@options.exclude
@options.model
def serve(
    paths: tuple[Path, ...],
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    exclude: tuple[str, ...],
    model: str | None,
) -> None:
    """Answer questions over HTTP and on a web page."""
    with needs_extra("serve"):
        from holoqa.server.app import create_app
        from holoqa.server.guard import Hosts
        from holoqa.server.listening import is_private, listen, run, url_of
        from holoqa.server.service import Service
    from holoqa.documents.collection import Collection
    from holoqa.reading.reader import Reader
    from holoqa.server.documents import Documents

    hosts = Hosts([host, *allow_host])
    with listen(host, port) as listener:  # first, so that a port in use is known before indexing
        reader, documents = Reader.load(model), None
        if paths:
            collection = Collection.open(paths, exclude=exclude, reader=reader)
            summarise_skipped(collection.skipped)
            documents = Documents(collection)
        app = create_app(Service(reader, documents), hosts)
        with suppress(KeyboardInterrupt):
            warn(f"Serving on {url_of(listener)} (Ctrl+C stops)")
            if not is_private(listener):
                warn(f"Anyone who can reach {host} can ask, and so read what is served.")
            run(app, listener)
    os._exit(0)  # Python would wait for a thread that is still reading a long context, for no one


@click.command()
@click.argument(
    "paths", type=options.NAME_OR_PATH, nargs=-1, required=True, help="Files and folders."
)
@options.exclude
@options.model
def mcp(paths: Sequence[str], exclude: Sequence[str], model: str | None) -> None:
    """Give an assistant ask and search tools, by the Model Context Protocol."""
    with needs_extra("mcp"):
        from holoqa.mcp_server import create_server
    from holoqa.documents.collection import Collection
    from holoqa.reading.reader import Reader

    collection = Collection.open(paths, exclude=exclude, reader=Reader.load(model))
    summarise_skipped(collection.skipped)
    create_server(collection).run()
