"""Join the runs of text in an HTML block as they are shown."""

import re
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from holoqa.formats.typography import MAX_SCRIPT_CHARACTERS, Script, fold_spaces, join_runs
from holoqa.text.blocks import Block, Kind

_INVISIBLE = re.compile("[\xad\u034f\u200b\u2060\ufeff]")
_BLANK = re.compile(r"[\s\u200c-\u200f]*")
_PERMALINK = re.compile(r"[#^¶§↑↩⚓🔗\ufe0e\ufe0f\ue000-\uf8ff]+")


class Link(NamedTuple):
    """A link to somewhere else. One that shows an address, or opens a panel, is just text."""

    identity: int
    is_to_same_page: bool
    is_navigation: bool  # by its own markup or that around it


class Run(NamedTuple):
    """A stretch of text in one style. A line break in it is one that is shown."""

    text: str
    link: Link | None = None
    script: Script = ""
    is_bold: bool = False


class Box(NamedTuple):
    """A block, and what of its looks says whether it is a menu or a heading."""

    block: Block
    n_menu_links: int = 0
    is_bold: bool = False


def shown_texts(runs: list[Run], kind: Kind) -> list[str]:
    """Return the texts that blank lines divide a block into."""
    text = _INVISIBLE.sub("", join_runs((run.text, run.script) for run in runs))
    if kind is Kind.HEADING:
        text = " ".join(text.split())
    texts = [text] if kind is Kind.CODE else fold_spaces(text).split("\n\n")
    return [text.strip() for text in texts if not _BLANK.fullmatch(text)]


def without_marks(runs: list[Run]) -> list[Run]:
    """Leave out the links that are footnote marks or permalinks."""
    kept: list[Run] = []
    for link, group in groupby(runs, attrgetter("link")):
        own = list(group)
        if link and link.is_to_same_page:
            text = joined(own).strip()
            is_raised = all(run.script == "super" for run in own if run.text.strip())
            if _PERMALINK.fullmatch(text) or (is_raised and len(text) <= MAX_SCRIPT_CHARACTERS):
                own = [Run(" ")] if joined(own) != text else []
        kept += own
    return kept


def joined(runs: list[Run]) -> str:
    """Return the runs end to end, as they are stored."""
    return "".join(run.text for run in runs)
