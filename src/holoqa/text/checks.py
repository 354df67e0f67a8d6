"""Refuse questions and contexts that cannot be read, before any work is done on them."""

import re

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_CONTEXT_CHARACTERS, MAX_QUESTION_CHARACTERS, MAX_TOKEN_CHARACTERS
from holoqa.text.tokeniser import is_blank

_TOO_LONG = re.compile(rf"\b\w{{{MAX_TOKEN_CHARACTERS + 1}}}")


def check_question(question: object) -> None:
    """Refuse a question that is not text, is blank, or is too long."""
    if is_blank(_text(question, "question", MAX_QUESTION_CHARACTERS)):
        raise HoloQAError("the question is blank")


def check_context(context: object) -> None:
    """Refuse a context that is not text, is too long, or has a word that is."""
    if _TOO_LONG.search(_text(context, "context", MAX_CONTEXT_CHARACTERS)):
        raise HoloQAError(f"a word is past the limit of {MAX_TOKEN_CHARACTERS:,} characters")


def _text(text: object, name: str, limit: int) -> str:
    if not isinstance(text, str):
        raise HoloQAError(f"the {name} must be text, not {type(text).__name__}")
    if len(text) > limit:
        raise HoloQAError(f"the {name} is past the limit of {limit:,} characters")
    return text
