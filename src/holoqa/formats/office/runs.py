"""Join the runs of an office file's paragraph into what a person reads."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from holoqa.formats.lists import chosen_options
from holoqa.formats.typography import Script, fold_spaces, join_runs

BREAK = "\u2064"
"""An invisible mark that becomes a space between digits, as in ``1 3/4``, and else is dropped."""
SUB_START, SUB_END = "\ufdd1", "\ufdd2"
"""Code points for a program's own use, which carry a subscript through the converter."""

_SUBSCRIPT = re.compile(f"{SUB_START}([^{SUB_START}{SUB_END}]*+)")
_BREAKS = re.compile(rf"(?<=\d){BREAK}++(?=\d)")
_BLANK_LINES = re.compile(r"\n\n++")


class Run(NamedTuple):
    """Text in one style."""

    text: str
    is_bold: bool = False
    script: Script = ""


def mark_subscript(text: str) -> str:
    """Return a text that :func:`shown_text` will know for a subscript."""
    return SUB_START + text + SUB_END


def _scripts(runs: Iterable[Run]) -> Iterator[tuple[str, Script]]:
    for script, group in groupby(runs, attrgetter("script")):
        for number, part in enumerate(_SUBSCRIPT.split("".join(run.text for run in group))):
            if text := part.replace(SUB_END, ""):
                yield text, "sub" if number % 2 else script


def shown_text(runs: Iterable[Run]) -> str:
    """Return a paragraph's text, with its scripts spelled and its ticked options chosen."""
    text = join_runs(_scripts(runs))
    text = _BREAKS.sub(" ", text).replace(BREAK, "")
    return _BLANK_LINES.sub("\n", fold_spaces(chosen_options(text))).strip()
