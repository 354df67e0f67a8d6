"""Join the runs of text in an HTML block as they are shown, and tell links from prose."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from holoqa.formats.typography import MAX_SCRIPT_CHARACTERS, Script, fold_spaces, join_runs
from holoqa.text.blocks import Block, Kind

MIN_MENU_LINKS = 2
_MAX_MENU_LABEL_CHARACTERS = 40
_INVISIBLE = re.compile("[\xad\u034f\u200b\u2060\ufeff]")
_BLANK = re.compile(r"[\s\u200c-\u200f]*")
_PERMALINK = re.compile(r"[#^¶§↑↩⚓🔗\ufe0e\ufe0f\ue000-\uf8ff]+")
_SEPARATOR = re.compile(r"[|>/·•»\u203a]")
_SECTION_NUMBER = re.compile(r"\A[\d.\s]+")
_SHORTCUT = re.compile(r"(?i)(?:skip|jump|go|back|return) to .*|top")
_WORD = re.compile(r"[^\W_]+")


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


def split_runs(runs: list[Run], kind: Kind) -> Iterator[tuple[str, int, bool]]:
    """Yield the text between blank lines, its count of menu links, and whether it is bold."""
    if all(run.text.isspace() for run in runs):
        return
    runs = _without_marks(runs)
    text = _INVISIBLE.sub("", join_runs((run.text, run.script) for run in runs))
    if kind is Kind.CODE:
        texts = [text]
    elif kind is Kind.HEADING:
        texts = [" ".join(text.split())]
    else:
        texts = fold_spaces(text).split("\n\n")
    n_menu_links = _count_menu_links(runs) if kind in (Kind.PARAGRAPH, Kind.ITEM) else 0
    is_bold = all(run.is_bold or run.text.isspace() for run in runs)
    for text in texts:
        if not _BLANK.fullmatch(text):
            yield text.strip(), n_menu_links, is_bold


def _without_marks(runs: list[Run]) -> list[Run]:
    """Leave out the links that are footnote marks or permalinks."""
    kept: list[Run] = []
    for link, group in groupby(runs, attrgetter("link")):
        own = list(group)
        if link and link.is_to_same_page:
            text = _joined(own).strip()
            is_raised = all(run.script == "super" for run in own if run.text.strip())
            if _PERMALINK.fullmatch(text) or (is_raised and len(text) <= MAX_SCRIPT_CHARACTERS):
                own = [Run(" ")] if _joined(own) != text else []
        kept += own
    return kept


def _count_menu_links(runs: list[Run]) -> int:
    """Return how many links a block has if it may be part of a menu, or else 0."""
    links = {run.link for run in runs if run.link and run.text.strip()}
    if not links or any("://" in run.text for run in runs):
        return 0
    rest = " ".join(run.text for run in runs if not run.link)
    is_navigation = all(link.is_navigation for link in links)
    is_bar = len(_SEPARATOR.findall(rest)) >= len(links) - 1 > 0
    if all(link.is_to_same_page for link in links):
        is_navigation, rest = True, _SECTION_NUMBER.sub("", rest)
        if not rest.strip() and _SHORTCUT.fullmatch(_joined(runs).strip()):
            return MIN_MENU_LINKS
    words = "".join(_WORD.findall(rest))
    if not words:
        return len(links) if is_navigation or (is_bar and len(links) > 2) else 0
    # A label before a bar of links, or the page's own name after its breadcrumbs.
    is_label = words.isalpha() and len(words) <= _MAX_MENU_LABEL_CHARACTERS
    return len(links) if is_bar and is_label and any(link.is_navigation for link in links) else 0


def _joined(runs: list[Run]) -> str:
    return "".join(run.text for run in runs)
