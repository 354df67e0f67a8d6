"""Hold part of the training data out for validation."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence

from holoqa.datasets.examples import Example

_SHARE, _MOST = 0.1, 3000
_MIN_GROUPS = 5


def hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Split off about a tenth of ``examples``, or 3,000, as (training, validation).

    Whole documents are held out; with too few of them, whole passages, and then single questions.
    The choice depends on the data alone. With under five questions, both parts are all of them.
    """
    groupings: tuple[Callable[[Example], str], ...] = (
        lambda example: example.title or example.context,
        lambda example: example.context,
        lambda example: example.id,
    )
    wanted = min(_SHARE * len(examples), _MOST)
    for group_of in groupings:
        sizes = Counter(map(group_of, examples))
        chosen: set[str] = set()
        n_chosen = 0
        for group in sorted(sizes, key=lambda name: zlib.crc32(name.encode(errors="replace"))):
            if n_chosen < wanted and n_chosen + sizes[group] <= max(2 * wanted, 1):
                chosen.add(group)
                n_chosen += sizes[group]
        if len(sizes) >= _MIN_GROUPS and n_chosen >= wanted / 2:
            held = [example for example in examples if group_of(example) in chosen]
            return [example for example in examples if group_of(example) not in chosen], held
    return list(examples), list(examples)
