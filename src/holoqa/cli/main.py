"""The ``holoqa`` command."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from holoqa import __version__
from holoqa.cli.terminal import printable
from holoqa.errors import HoloQAError

_SECTIONS = {
    "Answering": ("ask", "extract", "serve", "mcp", "index", "inspect"),
    "Data and training": ("check", "split", "train", "predict", "evaluate", "download"),
    "The paper": ("analyze", "reproduce", "export"),
}
_NAMES = [name for names in _SECTIONS.values() for name in names]
# Any other command has a module of its own.
_MODULES = dict.fromkeys(("check", "split", "predict", "download"), "data")
_MODULES |= dict.fromkeys(_SECTIONS["The paper"], "paper") | {"mcp": "serve"}
_INTERRUPTED = 130


class _Commands(Mapping[str, click.Command]):
    """Imports a command only when it is wanted."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in _NAMES:
            raise KeyError(name)
        return getattr(import_module(f"holoqa.cli.{_MODULES.get(name, name)}"), name)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


class _SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].help or "") for name in names])


@click.group(
    cls=_SectionedGroup,
    commands=_Commands(),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, message="%(version)s")
@click.pass_context
def holoqa(context: click.Context) -> None:
    """Extractive question answering on holographically compressed tokens."""
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    """Run a command; bad input exits with status 2 and one line."""
    # Imports make many objects and no garbage; searching them is a tenth of a short command.
    gc.set_threshold(100_000)
    # Triton, which torch may load, would report each object that is left uncollected as a leak.
    atexit.register(lambda: None if "torch" in sys.modules else gc.freeze())
    warnings.formatwarning = lambda message, *_, **__: f"holoqa: {printable(str(message))}\n"
    encoding = "utf-8" if os.name == "nt" else None  # its pipes would have the ANSI code page
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        # On Windows, Click would expand the * of --exclude and the $ of a question, even in quotes.
        status = holoqa(prog_name="holoqa", standalone_mode=False, windows_expand_args=False)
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
