"""The errors that holoqa raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class HoloQAError(Exception):
    """Bad input. The message is one line that names the cause."""


class MissingExtraError(HoloQAError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed; in a clone of holoqa, run: pip install ".[{extra}]"'
        ) from error
