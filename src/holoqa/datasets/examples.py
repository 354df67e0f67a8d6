"""Questions with their contexts and reference answers."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Reference:
    """A right answer: ``context[start:start + len(text)] == text``."""

    text: str
    start: int


@dataclass(frozen=True, slots=True)
class Example:
    """One question on one context. It is unanswerable if it has no references.

    :param title: The document that the context comes from, or "" if the file does not say.
    """

    id: str
    question: str
    context: str
    references: tuple[Reference, ...]
    title: str = ""


@dataclass(frozen=True, slots=True)
class Question:
    """A question to ask of a collection. It is unanswerable if it has no answers.

    :param source: The end of the path of the file that answers it, or "" if that is not known.
    """

    text: str
    answers: tuple[str, ...]
    source: str = ""


@dataclass(frozen=True, slots=True)
class Rejection:
    """A question that cannot be used, and why."""

    id: str
    reason: str

    def __str__(self) -> str:
        return f"{self.id}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Dataset:
    """The usable questions of a file, and an account of the rest.

    :param n_repaired: How many questions had a wrong offset moved to their answer.
    :param labelled: Whether the file gives answers at all. If not, no example has references,
        and that does not make them unanswerable.
    :param unlocated: The questions rejected only because their answer is absent or unusable,
        without references. They are in ``rejected`` too, but can still be asked.
    :param warnings: One line for each repeated id that was renamed, and for each answer that was
        left out of a question that has others.
    """

    examples: list[Example]
    n_repaired: int
    rejected: list[Rejection]
    labelled: bool = True
    unlocated: list[Example] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
