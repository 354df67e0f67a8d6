"""The ``holoqa`` command."""

import atexit
import gc
import io
import sys
from importlib import import_module

import click

from holoqa.cli.output import printable
from holoqa.errors import HoloQAError

_SECTIONS = {
    "Answering": ("ask", "serve", "inspect"),
    "Data and training": ("check", "split", "train", "predict", "evaluate", "download"),
    "The paper": ("analyze", "reproduce", "export"),
}
_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports only the command that is run, and lists the commands in sections."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return _command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _command(name).help or "") for name in names])


def _command(name: str) -> click.Command:
    return getattr(import_module(f"holoqa.cli.{name}"), name)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="holoqa", message="%(version)s")
@click.pass_context
def holoqa(context: click.Context) -> None:
    """Extractive question answering on holographically compressed tokens."""
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    """Run a command; bad input exits with status 2 and one line."""
    # Imports make many objects and no garbage; searching them is a tenth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = holoqa(prog_name="holoqa", standalone_mode=False)
        sys.stdout.flush()  # so that a full disk is reported here
        sys.exit(status)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except (HoloQAError, OSError) as error:
        message = str(error)
    except click.ClickException as error:
        message = error.format_message()
    print(f"holoqa: {printable(message)}", file=sys.stderr)
    sys.exit(2)
