"""Print answers for a person to read."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from holoqa.cli.terminal import printable, warn

if TYPE_CHECKING:
    from holoqa.reading.answer import Answer

_MARGIN = 200  # characters of a long sentence shown on each side of the answer


def print_answers(answers: Sequence[Answer]) -> None:
    """Print each answer with its score and source, above its sentence."""
    if not answers:
        warn("No answer found.")
    for answer in answers:
        text, details = printable(answer.answer), printable(_details(answer))
        before, after = map(printable, _shortened_surroundings(answer))
        print(f"{_styled(text, bold=True)}  {_styled(f'({details})', dim=True)}")
        print(f"  {before}{_styled(text, fg='green', bold=True, underline=True)}{after}")


def _details(answer: Answer) -> str:
    details = f"score {answer.score:.2f}"
    if answer.source:
        details += f", {answer.source.removeprefix(f'{Path.cwd()}{os.sep}')}"
    if answer.page:
        details += f", page {answer.page}"
    if answer.source and answer.line:
        details += f", line {answer.line}"
    if answer.section:
        details += f", under {' > '.join(answer.section)}"
    return details


def _shortened_surroundings(answer: Answer) -> tuple[str, str]:
    before, after = answer.surroundings()
    return (
        before if len(before) <= _MARGIN else f"...{before[-_MARGIN:]}",
        after if len(after) <= _MARGIN else f"{after[:_MARGIN]}...",
    )


def _styled(text: str, **style: Any) -> str:
    is_plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    return text if is_plain else click.style(text, **style)
