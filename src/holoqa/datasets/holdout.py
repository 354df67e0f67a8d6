"""Set part of a data set aside."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence

from holoqa.datasets.examples import Example

Parts = tuple[list[Example], list[Example]]

_VALIDATION_SHARE, _MAX_VALIDATION = 0.1, 3000
_MIN_GROUPS = 5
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
