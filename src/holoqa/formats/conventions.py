"""How people type fields, questions and headings where the format has no mark for them."""

import re

from holoqa.text.blocks import Cell

BOLD_LEVEL, QUESTION_LEVEL = 7, 8  # below every heading that is marked as one
_MAX_HEADING_CHARACTERS = 100
_MAX_VALUE_CHARACTERS = 120
_MAX_QUESTION_CHARACTERS = 200
_N_SENTENCE_WORDS = 7
_LABEL = r"[^\W_][^\s:,;!?=|\"]{0,39}?(?: [^\s:,;!?=|\"]{1,30}?){0,5}?"
_FIELD = re.compile(
    rf":?(?P<label>{_LABEL})(?:[ \t]*+:(?:[ \t]*+\.{{3,}}+)?\s|[ \t]*+(?:\. ?){{4,}}+:?)\s*+(?=\S)"
)
_NEXT_FIELD = re.compile(rf"(?<=[^\s.])(?: {{2}}|\t)\s*+(?P<label>{_LABEL}):\s++(?=\S)")
_QUESTION = re.compile(r"(?:\d{1,3}[.)] +)?[^\W\d_a-z](?:[^.!?]|[.!](?! [A-Z]))*+\?")
# It is about the next paragraph only, so it heads no section.
CALLOUT = re.compile(r"(?i)attention|caution|danger|hint|important|note|tip|warning")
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
    is_title = len(line) <= _MAX_HEADING_CHARACTERS and line[-1] not in ".,:;!"
    is_other = has_label(line) or CALLOUT.fullmatch(line)
    return BOLD_LEVEL if is_bold and is_title and not is_other else 0
