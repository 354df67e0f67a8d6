"""Progress and notices, on standard error."""

import re
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # which a terminal would obey
_console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def notify(message: str) -> None:
    """Print one line, above any progress bar."""
    _console.print(_CONTROL.sub(" ", message))


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None, completed: int = 0
) -> Iterator[Item]:
    """Yield ``items`` under a bar that shows the time left, if standard error is a terminal."""
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=_console,
        transient=True,
        redirect_stdout=False,
        disable=not _console.is_terminal,
    ) as progress:
        yield from progress.track(items, total, completed, description=description)
