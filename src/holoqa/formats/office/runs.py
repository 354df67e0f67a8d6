"""Join the runs of an office file's paragraph into what a person reads."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from holoqa.formats.lists import chosen_options
from holoqa.formats.typography import fold_spaces, join_runs

BREAK = "\u2064"
"""An invisible mark that becomes a space between digits, as in ``1 3/4``, and else is dropped."""

_BREAKS = re.compile(rf"(?<=\d){BREAK}++(?=\d)")
_BLANK_LINES = re.compile(r"\n\n++")


class Run(NamedTuple):
    """Text in one style."""

    text: str
    is_bold: bool = False
    is_raised: bool = False


def shown_text(runs: Iterable[Run]) -> str:
    """Return a paragraph's text, with its superscripts spelled and its ticked options chosen."""
    text = join_runs((run.text, "super" if run.is_raised else "") for run in runs)
    text = _BREAKS.sub(" ", text).replace(BREAK, "")
    return _BLANK_LINES.sub("\n", fold_spaces(chosen_options(text))).strip()
