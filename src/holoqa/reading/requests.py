"""Check what a caller asks, before any work is done on it."""

from numbers import Integral, Real

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_CONTEXT_CHARACTERS, MAX_QUESTION_CHARACTERS
from holoqa.text.tokeniser import is_blank


def check_question(question: object) -> None:
    """Refuse a question that is not text, is blank, or is too long."""
    if is_blank(_text(question, "question", MAX_QUESTION_CHARACTERS)):
        raise HoloQAError("the question is blank")


def check_context(context: object) -> None:
    """Refuse a context that is not text or is too long."""
    _text(context, "context", MAX_CONTEXT_CHARACTERS)


def check_count(count: object, name: str) -> None:
    """Refuse a ``count`` that is not a whole number from 1 up."""
    if not isinstance(count, int | Integral) or int(count) < 1:
        raise HoloQAError(f"{name} must be a whole number from 1 up, not {count!r}")


def check_choice(top_k: object, min_score: object) -> None:
    """Refuse senseless settings for which answers to return."""
    check_count(top_k, "top_k")
    if min_score is not None and not (isinstance(min_score, Real) and 0 <= float(min_score) <= 1):
        raise HoloQAError(f"min_score must be from 0 to 1, not {min_score!r}")


def _text(text: object, name: str, limit: int) -> str:
    if not isinstance(text, str):
        raise HoloQAError(f"the {name} must be text, not {type(text).__name__}")
    if len(text) > limit:
        raise HoloQAError(f"the {name} is past the limit of {limit:,} characters")
    return text
