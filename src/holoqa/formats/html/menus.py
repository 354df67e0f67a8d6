"""Tell the links that lead around a site from those in its content, and leave them out."""

import re
from itertools import groupby

from holoqa.formats.conventions import CONTENTS_TITLE
from holoqa.formats.html.inline import Box, Run, joined
from holoqa.formats.html.styles import Attributes
from holoqa.text.blocks import Kind

_MIN_LINKS = 2
_MAX_LABEL_CHARACTERS = 40
_MENU_TITLE = re.compile(rf"(?i)(?:{CONTENTS_TITLE.pattern}|on this page|menu|navigation):?")
_NAVIGATION_NAME = re.compile(
    r"(?i)(?:nav|navbar|navigation|menu|crumbs?|sidebar|header|footer|pager|pagination|\btoc)(?!\S)"
)
_SEPARATOR = re.compile(r"[|>/·•»\u203a]")
_SECTION_NUMBER = re.compile(r"\A[\d.\s]+")
_SHORTCUT = re.compile(r"(?i)(?:skip|jump|go|back|return) to .*|top")
_WORD = re.compile(r"[^\W_]+")


def suggests_navigation(tag: str, attributes: Attributes) -> bool:
    """Say whether an element is of a kind whose bare links are likely to be a menu."""
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    if tag in ("html", "body"):
        return False
    return tag in ("nav", "header", "footer", "aside") or bool(_NAVIGATION_NAME.search(names))


def count_menu_links(runs: list[Run]) -> int:
    """Return how many links a block has if it may be part of a menu, or else 0."""
    links = {run.link for run in runs if run.link and run.text.strip()}
    if not links or any("://" in run.text for run in runs):
        return 0
    rest = " ".join(run.text for run in runs if not run.link)
    is_navigation = all(link.is_navigation for link in links)
    is_bar = len(_SEPARATOR.findall(rest)) >= len(links) - 1 > 0
    if all(link.is_to_same_page for link in links):
        is_navigation, rest = True, _SECTION_NUMBER.sub("", rest)
        if not rest.strip() and _SHORTCUT.fullmatch(joined(runs).strip()):
            return _MIN_LINKS
    words = "".join(_WORD.findall(rest))
    if not words:
        return len(links) if is_navigation or (is_bar and len(links) > 2) else 0
    # A label before a bar of links, or the page's own name after its breadcrumbs.
    is_label = words.isalpha() and len(words) <= _MAX_LABEL_CHARACTERS
    return len(links) if is_bar and is_label and any(link.is_navigation for link in links) else 0


def without_menus(boxes: list[Box]) -> list[Box]:
    """Leave out runs of navigation links, and a heading that stands over nothing else."""
    kept: list[Box] = []
    emptied = 0  # the level of the last block, if it is a heading with a menu after it
    for is_links, group in groupby(boxes, lambda box: box.n_menu_links > 0):
        run = list(group)
        if is_links and sum(box.n_menu_links for box in run) >= _MIN_LINKS:
            if kept and _MENU_TITLE.fullmatch(kept[-1].block.text):
                kept.pop()
            elif kept and kept[-1].block.kind is Kind.HEADING:
                emptied = kept[-1].block.level
            continue
        if run[0].block.kind is Kind.HEADING and emptied >= max(run[0].block.level, 2):
            kept.pop()
        kept += run
        emptied = 0
    return kept[:-1] if emptied > 1 else kept
