"""Find sentences, without taking a wrapped line for the end of one."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

PARAGRAPH_BREAK = re.compile(r"\f|\u2029|\n[^\S\n]*+\n|\r[^\S\r\n]*+\r(?!\n)")
_GAP = re.compile(
    r"""(?:
        (?P<stop>[.!?\u2026]) (?:["')\]*_\u2019\u201d]|\[\d{1,3}\]){0,4}  # quotes, footnotes
      | (?=[\r\n\f\u2029])
    )(?P<space>\s+)""",
    re.VERBOSE,
)
_VISIBLE = re.compile(r"\S")
_LINE_BREAK = re.compile(r"[\r\n]")
# "1931." can begin a wrapped line, so only small numbers count as list markers.
_BLOCK_START = re.compile(r"(?:[-*+\u2022]|#{1,6}|\d{1,2}[.)])[ \t]|\||```")
_HEADING = re.compile(r"#{1,6}[ \t]")
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]+\Z")
_INITIALS = re.compile(r"[A-Z]|(?:[A-Za-z]{1,2}\.)+[A-Za-z]")
_NUMBERING = re.compile(r"[#\s]*\d{1,3}(?:\.\d{1,3})*")
_REACH = 16  # characters before a full stop that can make it an abbreviation's

_ABBREVIATIONS = re.compile(
    "Mr|Mrs|Ms|Messrs|Dr|Prof|Rev|Hon|Gen|Col|Capt|Lt|Sgt|Sen|Rep|Gov|Pres|St|Mt|Ft|Jr|Sr"
    "|Bros|Dept|approx|cf|incl|v|viz|vs"
)
_BEFORE_NUMBERS = re.compile(
    "(?i)art|c|ca|ch|cl|eq|ext|fig|no|nos|p|para|pp|ref|sec|tel|vol"
    "|jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
)
_BEFORE_BRACKETS = re.compile("(?i)al|co|corp|etc|inc|ltd")


def iter_paragraphs(text: str) -> Iterator[Span]:
    """Yield the start and end of each stretch between blank lines."""
    start = 0
    while visible := _VISIBLE.search(text, start):
        start = visible.start()
        gap = PARAGRAPH_BREAK.search(text, start)
        end = gap.start() if gap else len(text)
        yield start, start + len(text[start:end].rstrip())
        start = end


def sentence_spans(text: str) -> list[Span]:
    """Return each sentence's start and end. Only whitespace lies outside them.

    A blank line, a list item, a heading and a table row each begin a new sentence too.
    """
    return list(iter_sentences(text))


def iter_sentences(text: str) -> Iterator[Span]:
    """Yield :func:`sentence_spans` one at a time."""
    start = len(text) - len(text.lstrip())
    for gap in _GAP.finditer(text, start):
        if _ends_sentence(text, start, gap):
            yield start, start + len(text[start : gap.start("space")].rstrip())
            start = gap.end()
    if start < len(text):
        yield start, len(text.rstrip())


def sentence_around(text: str, start: int, end: int) -> Span:
    """Widen ``text[start:end]`` to the whole sentences that it touches."""
    for low, high in iter_sentences(text):
        if low >= max(end, start + 1):
            break
        if high > start:
            start, end = min(start, low), max(end, high)
    return start, end


def _ends_sentence(text: str, start: int, gap: re.Match[str]) -> bool:
    if _LINE_BREAK.search(gap["space"]) and (
        _BLOCK_START.match(text, gap.end()) or _HEADING.match(text, start)
    ):
        return True
    if PARAGRAPH_BREAK.search(gap["space"]):
        return True
    following = text[gap.end() : gap.end() + 1]
    if not gap["stop"] or following.islower():
        return False
    stop = gap.start()
    if gap["stop"] != "." or gap.start("space") > stop + 1:
        return True
    if stop - start <= _REACH and _NUMBERING.fullmatch(text, start, stop):
        return False
    word = _LAST_WORD.search(text, max(start, stop - _REACH), stop)
    return not word or not _is_abbreviation(word[0], following)


def _is_abbreviation(word: str, following: str) -> bool:
    return bool(
        _INITIALS.fullmatch(word)
        or _ABBREVIATIONS.fullmatch(word)
        or (following.isdigit() and _BEFORE_NUMBERS.fullmatch(word))
        or (following == "(" and _BEFORE_BRACKETS.fullmatch(word))
    )
