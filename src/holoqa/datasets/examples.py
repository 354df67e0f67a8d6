"""Questions with their contexts and reference answers, and how a set of them is split."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

_VALIDATION_SHARE, _MAX_VALIDATION = 0.1, 3000
_MIN_GROUPS = 5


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


Parts = tuple[list[Example], list[Example]]
_GROUPINGS: tuple[Callable[[Example], str], ...] = (
    lambda example: example.title or example.context,
    lambda example: example.context,
    lambda example: example.id,
)


def hold_out(examples: Sequence[Example]) -> Parts:
    """Return (training, validation), with about a tenth or 3,000 questions for validation.

    With under five questions, none is held out.
    """
    n_wanted = min(_VALIDATION_SHARE * len(examples), _MAX_VALIDATION)
    return split_off(examples, n_wanted) or (list(examples), [])


def split_off(examples: Sequence[Example], n_wanted: float) -> Parts | None:
    """Return (the rest, about ``n_wanted`` questions), or ``None`` if there are too few.

    Whole documents are set aside; with too few of them, whole passages, and then single questions.
    The choice depends on the data alone.
    """
    for group_of in _GROUPINGS:
        sizes = Counter(map(group_of, examples))
        chosen: set[str] = set()
        n_chosen, most = 0, min(max(2 * n_wanted, 1), len(examples) - 1)
        for group in sorted(sizes, key=lambda name: zlib.crc32(name.encode(errors="replace"))):
            if n_chosen < n_wanted and n_chosen + sizes[group] <= most:
                chosen.add(group)
                n_chosen += sizes[group]
        if len(sizes) >= _MIN_GROUPS and n_chosen > n_wanted / 2:
            held = [example for example in examples if group_of(example) in chosen]
            return [example for example in examples if group_of(example) not in chosen], held
    return None
