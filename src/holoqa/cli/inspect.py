"""``holoqa inspect``"""

import click

from holoqa.cli import options
from holoqa.cli.terminal import print_json, printable, text_or_stdin
from holoqa.errors import HoloQAError


@click.command()
@click.argument("text", help="The text, or - for standard input.")
@options.model
@options.json
def inspect(text: str, model: str | None, json: bool) -> None:
    """Show each token's tags, and what unbinding its compressed vector gives back."""
    from rich.console import Console
    from rich.table import Table

    from holoqa.reading.inspection import inspect_tokens
    from holoqa.reading.model import Model

    tokens = inspect_tokens(Model.load(model), text_or_stdin(text))
    if not tokens:
        raise HoloQAError("the text is blank")
    if json:
        print_json(tokens)
        return
    unbound = (f"unbound\n{slot}" for slot in tokens[0].unbound)
    table = Table("token", *tokens[0].tags, *unbound, box=None)
    for token in tokens:
        name = token.text if token.known else f"{token.text} (unknown)"
        table.add_row(*map(printable, (name, *token.tags.values(), *token.unbound.values())))
    Console(markup=False, emoji=False, highlight=False).print(table)
