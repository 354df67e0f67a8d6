"""How people type fields, items and headings where the format has no mark for them."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from holoqa.formats.lists import BULLET
from holoqa.text.blocks import Block, Cell, Kind

BOLD_LEVEL, QUESTION_LEVEL = 20, 21  # below every heading that is marked as one
_MAX_VALUE_CHARACTERS = 120
_MAX_QUESTION_CHARACTERS = 200
_N_SENTENCE_WORDS = 7
_LABEL = r"[^\W_][^\s:,;!?=|\"]{0,39}?(?: [^\s:,;!?=|\"]{1,30}?){0,5}?"
_FIELD = re.compile(
    rf":?(?P<label>{_LABEL})(?:[ \t]*+:(?:[ \t]*+\.{{3,}}+)?\s|[ \t]*+(?:\. ?){{4,}}+:?)\s*+(?=\S)"
)
_NEXT_FIELD = re.compile(rf"(?<=[^\s.])(?: {{2}}|\t)\s*+(?P<label>{_LABEL}):\s++(?=\S)")
_QUESTION = re.compile(r"(?:\d{1,3}[.)] +)?[^\W\d_a-z](?:[^.!?]|[.!](?! [A-Z]))*+\?")
_TITLE = re.compile(r"(?=.{0,98}[^\W\d]{2}).{1,100}(?<![.,:;!])")
# It is about the next paragraph only, so it heads no section.
CALLOUT = re.compile(r"(?i)attention|caution|danger|hint|important|note|tip|warning")
SENTENCE_END = re.compile(r"""[.!?:](?:["')\]\u2019\u201d]|\[[\w,]{1,9}\]){0,4}+\Z""")
CONTENTS_TITLE = re.compile(r"(?i:(?:table of )?contents)")
QUESTION_PREFIX = re.compile(r"(?:Q|Question) ?\d{0,3}(?::|[.)](?=.{0,200}\?))\s++(?=\S)")
ANSWER_PREFIX = re.compile(r"(?:A|Answer) ?\d{0,3}[:.)]\s++(?=\S)")


def has_label(line: str) -> bool:
    """Say whether a line begins ``Label: `` or ``Label ....``, and goes on."""
    return bool(_FIELD.match(line))


def field_cells(line: str) -> tuple[Cell, ...]:
    """Return the labelled values of a line, or nothing if it is not a field.

    A sentence after a label is prose, as in a glossary or a transcript, where the label may be
    the answer.
    """
    if not (first := _FIELD.match(line)) or len(line) - first.end() > _MAX_VALUE_CHARACTERS:
        return ()
    if line[-1] == ":" or (line[-1] in ".!?" and line.count(" ", first.end()) >= _N_SENTENCE_WORDS):
        return ()
    labels = [first, *_NEXT_FIELD.finditer(line, first.end())]
    ends = [*(label.start() for label in labels[1:]), len(line)]
    return tuple(
        Cell(label["label"], label.end(), end) for label, end in zip(labels, ends, strict=True)
    )


def is_question(line: str) -> bool:
    """Say whether a line is one question and nothing else, or is marked as one with ``Q:``."""
    if len(line) > _MAX_QUESTION_CHARACTERS:
        return False
    if line[-1:] != "?":
        return line.startswith("Q: ")
    return bool(QUESTION_PREFIX.match(line) or _QUESTION.fullmatch(line))


def implied_level(line: str, is_bold: bool) -> int:
    """Return the level of heading that a line on its own looks like, or 0."""
    if is_question(line):
        return QUESTION_LEVEL
    is_title = is_bold and _TITLE.fullmatch(line)
    return BOLD_LEVEL if is_title and not (has_label(line) or CALLOUT.fullmatch(line)) else 0


def typed_blocks(text: str, begins_bold: bool, page: int | None = None) -> Iterator[Block]:
    """Yield a paragraph's blocks. Its lines stay together unless one is a block by its form."""
    lines = (
        _line_block(line, following, begins_bold and number == 0, page)
        for number, (line, following) in enumerate(pairwise([*text.split("\n"), ""]))
    )
    for kind, blocks in groupby(lines, lambda block: block.kind):
        if kind is Kind.PARAGRAPH:
            yield Block(kind, "\n".join(block.text for block in blocks), page=page)
        else:
            yield from blocks


def _line_block(line: str, following: str, is_bold: bool, page: int | None) -> Block:
    is_wrapped = following[:1].islower() and not has_label(following)
    if not is_wrapped:
        if (bullet := BULLET.match(line)) and (item := line[bullet.end() :]):
            return Block(Kind.ITEM, item, 1, page)
        if level := implied_level(line, is_bold):
            return Block(Kind.HEADING, line, level, page)
        if cells := field_cells(line):
            return Block(Kind.FIELD, line, page=page, cells=cells)
    return Block(Kind.PARAGRAPH, line, page=page)
