"""``holoqa serve``"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from holoqa.cli.inputs import warn
from holoqa.cli.options import ModelFolder
from holoqa.errors import needs_extra


def serve(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH...]", help="Files or folders to ask.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 picks a free one.", min=0, max=65535)] = 8000,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name that clients may use; may be repeated."),
    ] = None,
    model: ModelFolder = None,
) -> None:
    """Answer questions over HTTP and on a web page."""
    with needs_extra("serve"):
        from holoqa.server.app import create_app
        from holoqa.server.listening import is_private, listen, run, url_of
    from holoqa.reading.reader import Reader
    from holoqa.server.documents import Documents
    from holoqa.server.hosts import Hosts
    from holoqa.server.service import Service

    hosts = Hosts([host, *(allow_host or [])])
    with listen(host, port) as listener:  # first, so that a port in use is known before indexing
        reader, documents = Reader.load(model), None
        if paths:
            documents = Documents(paths, reader)
            for skipped in documents.collection.skipped:
                warn(f"Skipped {skipped}")
        app = create_app(Service(reader, documents), hosts)
        with suppress(KeyboardInterrupt):
            warn(f"Serving on {url_of(listener)} (Ctrl+C stops)")
            if not is_private(listener):
                warn(f"Anyone who can reach {host} can ask, and so read what is served.")
            run(app, listener)
