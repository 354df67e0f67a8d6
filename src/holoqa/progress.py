"""Progress and notices, on standard error."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

_console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def notify(message: str) -> None:
    """Print one line, above any progress bar."""
    _console.print(message)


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
