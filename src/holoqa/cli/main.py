"""The ``holoqa`` command."""

import io
import sys
from typing import Annotated

import typer

from holoqa.cli.analyze import analyze
from holoqa.cli.ask import ask
from holoqa.cli.check import check
from holoqa.cli.download import download
from holoqa.cli.evaluate import evaluate
from holoqa.cli.export import export
from holoqa.cli.inspect import inspect
from holoqa.cli.output import printable
from holoqa.cli.predict import predict
from holoqa.cli.reproduce import reproduce
from holoqa.cli.serve import serve
from holoqa.cli.split import split
from holoqa.cli.train import train
from holoqa.errors import HoloQAError

app = typer.Typer(
    pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
_COMMANDS = {
    "Answering": (ask, serve, inspect),
    "Data and training": (check, split, train, predict, evaluate, download),
    "The paper": (analyze, reproduce, export),
}
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


@app.callback(invoke_without_command=True)
def holoqa(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Extractive question answering on holographically compressed tokens."""
    if version:
        from importlib import metadata

        print(metadata.version("holoqa"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    """Run a command; bad input exits with status 2 and one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(prog_name="holoqa", standalone_mode=False)
        sys.stdout.flush()  # so that a full disk is reported here
        sys.exit(status)
    except (HoloQAError, OSError) as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    print(f"holoqa: {printable(message)}", file=sys.stderr)
    sys.exit(2)
