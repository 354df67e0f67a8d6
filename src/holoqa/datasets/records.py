"""A question as its file states it, under the field names that files use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from holoqa.errors import HoloQAError

# Best first. A name is used once, so "text" is the context unless another field is.
_NAMES = {
    "question": ("question", "questions", "questiontext", "query"),
    "context": ("context", "contexts", "passage", "paragraph", "document", "text"),
    "answers": ("answers", "answer", "answertext", "answerstext", "text"),
    "start": ("answerstart", "answersanswerstart", "start"),
    "id": ("id", "qid", "questionid"),
    "title": ("title",),
    "impossible": ("isimpossible",),
    "source": ("source",),
}
_SEPARATORS = re.compile(r"[\W_]+")


@dataclass(slots=True)
class Record:
    """One question's unchecked values.

    :param answers: In any layout; ``None`` if the file does not give them.
    :param start: The offset of an answer that is given as plain text.
    :param impossible: SQuAD 2.0's ``is_impossible``.
    :param source: The file that holds the answer, for a question with no context.
    """

    question: Any
    context: Any = None
    answers: Any = None
    start: Any = None
    id: Any = None
    title: Any = None
    impossible: Any = None
    source: Any = None

    @classmethod
    def of(cls, row: Mapping[str, Any], required: str = "context") -> Self:
        """Pick a record's fields out of a JSON object or a table's row.

        :param required: The field that it must have, besides the question.
        """
        fields = {field: row[name] for field, name in match_names(tuple(row)).items()}
        for field in ("question", required):
            if field not in fields:
                raise HoloQAError(f'expected a question and its {required}, but found no "{field}"')
        if fields.get("answers", []) is None:  # a null answer says that there is none
            fields["answers"] = []
        return cls(**fields)


@lru_cache(maxsize=64)
def match_names(names: tuple[str, ...]) -> Mapping[str, str]:
    """Map each field of :class:`Record` to its name in ``names``, ignoring case and separators."""
    unused = {plain_name(name): name for name in names}
    matched = {}
    for field, candidates in _NAMES.items():
        if found := next((name for name in candidates if name in unused), None):
            matched[field] = unused.pop(found)
    return matched


def plain_name(name: str) -> str:
    """Spell ``Answer start``, ``answer_start`` and ``answerStart`` alike."""
    return _SEPARATORS.sub("", name).lower()
