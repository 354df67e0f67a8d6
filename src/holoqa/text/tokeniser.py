"""The built-in tokeniser: one regular expression over a plainly spelled copy of the text."""

import re
import unicodedata
from functools import cache

import numpy as np

from holoqa.arrays import Ints

_MARK = "\u0300"  # stands for anything that clings to the character before it
_UNUSUAL = re.compile(r"[^ -~]")
_TOKEN = re.compile(
    rf"""(
        (?=[^ ])(?:
          (?:[A-Za-z]\.){{2,}}          # U.S.
        | \d+(?:[.,:]\d+)+              # 1,000.5 and 4:30
        | [\w{_MARK}]+
        | '(?i:s|t|re|ve|ll|d|m)\b
        | .{_MARK}*
    ))""",
    re.VERBOSE,
)
_PUNCTUATION = {
    **dict.fromkeys("\u2018\u2019\u201a\u02bc\u2032\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    **dict.fromkeys("\u00ad\u200c\u200d", _MARK),  # soft hyphen and joiners
}


@cache
def _plain_character(character: str) -> str:
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    category = unicodedata.category(character)
    if category[0] == "Z" or category in ("Cc", "Cf", "Cs"):
        return " "
    if category[0] == "M":
        return _MARK
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() else character


def plain(text: str) -> str:
    """Straighten quotes and dashes, strip accents and blank out controls, keeping every offset."""
    return _UNUSUAL.sub(lambda match: _plain_character(match[0]), text)


def is_blank(text: str) -> bool:
    """Whether ``text`` has no tokens: only white space and invisible characters."""
    return all(_plain_character(character) == " " for character in text)


def tokenise(text: str) -> tuple[list[str], Ints, Ints]:
    """Return the plain words of ``text`` with their start and end offsets, each ``(n_tokens,)``."""
    text = plain(text)
    pieces = _TOKEN.split(text)  # gap, word, gap, ..., gap
    offsets = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    words = pieces[1::2]
    if _MARK in text:
        words = [word.replace(_MARK, "") or word for word in words]
    return words, offsets[:-1:2], offsets[1::2]
