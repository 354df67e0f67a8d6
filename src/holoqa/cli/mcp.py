"""``holoqa mcp``"""

from collections.abc import Sequence
from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.index import summarise_skipped
from holoqa.errors import needs_extra


@click.command()
@click.argument(
    "paths", type=options.NAME_OR_PATH, nargs=-1, required=True, help="Files and folders."
)
@options.exclude
@options.model
def mcp(paths: Sequence[str], exclude: Sequence[str], model: Path | None) -> None:
    """Give an assistant ask and search tools, by the Model Context Protocol."""
    with needs_extra("mcp"):
        from holoqa.mcp_server import create_server
    from holoqa.documents.collection import Collection
    from holoqa.reading.reader import Reader

    collection = Collection.open(paths, exclude=exclude, reader=Reader.load(model))
    summarise_skipped(collection.skipped)
    create_server(collection).run()
