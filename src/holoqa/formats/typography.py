# ruff: noqa: RUF001
"""Spell raised and lowered text so that it never joins the number beside it, and fold spaces."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Literal

type Script = Literal["", "super", "sub"]

MAX_SCRIPT_CHARACTERS = 20  # longer raised or lowered text is small print
_N_BASE_CHARACTERS = 4
_RAISED = str.maketrans("0123456789+-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")
_EXPONENT = re.compile(r"[\d+−–(), -]+")
_POWER_BASE = re.compile(
    r"(?:(?<![\w.,])(?:10|\d|[A-Za-z])|(?<![^\W\d])(?:[cdkm]?m|ft|in|mi|s|yd)|[x×]10)\Z"
)
_NOTE_NUMBERS = re.compile(r"\d[\d, –-]*")
_CITATION = re.compile(r"\[[^][]*\]|[][(),\s]*")  # or what is left around a linked one
_DENOMINATOR = re.compile(r"[/⁄](?:\d|\Z)")
_SUFFIX = re.compile(r"(?i)st|nd|rd|th|er|re|ère|ème|tm|sm|[^\w+−-]+")
_SPACES = re.compile(r"[^\S\n]++")
_LINE_BREAK = re.compile(" ?\n ?")


def join_runs(runs: Iterable[tuple[str, Script]]) -> str:
    """Return the text of runs, each of which may be raised or lowered."""
    groups = [
        ("".join(text for text, _ in group), script)
        for script, group in groupby(runs, itemgetter(1))
    ]
    pieces = [""]
    for (text, script), (after, _) in zip(groups, [*groups[1:], ("", "")], strict=False):
        pieces += filter(None, [spell(text, script, pieces[-1], after)])
    return "".join(pieces)


def spell(text: str, script: Script, before: str, after: str) -> str:
    """Return a run as it is typed on one line: ``10³``, ``240[1]``, ``x^n``, ``21st``, ``101_2``.

    :param before: The text that ends where the run begins.
    :param after: The text that follows it.
    """
    mark = text.strip()
    if not script or not mark:
        return text
    if len(mark) > MAX_SCRIPT_CHARACTERS:
        return f" {text} "
    lead = " " * text[0].isspace()
    before = before[-_N_BASE_CHARACTERS:] + lead
    if script == "sub":
        spelled = f"_{mark}" if before[-1:].isdigit() and mark[0].isdigit() else mark
    else:
        spelled = _superscript(mark, before, after)
    last, following = spelled[-1:] or before[-1:], after[:1]
    would_join = following.isdigit() and last.isalnum()
    needs_space = would_join or (following.isalnum() and spelled.startswith(("[", "^")))
    return lead + spelled + " " * (needs_space or text[-1].isspace())


def exponent(text: str) -> str:
    """Return a power in raised digits, or else after a caret."""
    if _EXPONENT.fullmatch(text):
        return text.translate(_RAISED)
    return f"^{text}" if text.isalnum() else f"^({text})"


def fold_spaces(text: str) -> str:
    """Return a text with one space for each run of them, and none beside a line break."""
    return _LINE_BREAK.sub("\n", _SPACES.sub(" ", text))


def _superscript(mark: str, before: str, after: str) -> str:
    if _CITATION.fullmatch(mark):
        return ""
    if _SUFFIX.fullmatch(mark):
        return mark
    if mark.isdigit() and _DENOMINATOR.match(after) and not before[-1:].isalpha():
        return " " * before[-1:].isdigit() + mark
    is_note = _NOTE_NUMBERS.fullmatch(mark) and not _POWER_BASE.search(before)
    return f"[{mark}]" if is_note or not before[-1:].strip() else exponent(mark)
