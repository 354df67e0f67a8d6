"""An answer, and where it was found."""

from dataclasses import dataclass, field
from typing import Any

from holoqa.text.sentences import sentence_around


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """A span of a context: ``context[start:end] == answer``.

    From a Markdown file, ``answer`` is as rendered, and ``start`` and ``end`` bound it in the file.

    :param score: From 0 to 1: an estimate of how right the answer is, comparable across contexts.
    :param start: In code points.
    :param end: Exclusive.
    :param source: The file that the context came from, or its document's id, if any.
    :param page: Counted from 1, if the file has pages, slides or sheets.
    :param section: The headings above it, outermost first.
    :param line: Counted from 1, in a context given as text, or in a text or Markdown file.
    :param metadata: Its document's, or its record's other fields.
    :param passage: The part of the context that was read around the answer.
    :param passage_start: Where ``passage`` begins in the context.
    """

    answer: str
    score: float
    start: int
    end: int
    source: str | None = None
    page: int | None = None
    section: tuple[str, ...] = ()
    line: int | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    passage: str
    passage_start: int

    def surroundings(self) -> tuple[str, str]:
        """Return the rest of the answer's sentence, before it and after it."""
        start = self.start - self.passage_start
        end = start + len(self.answer)  # in Markdown, ``self.end`` counts the marks too
        low, high = sentence_around(self.passage, start, end)
        return self.passage[low:start], self.passage[end:high]
