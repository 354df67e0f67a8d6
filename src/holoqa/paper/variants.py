"""The systems that each experiment compares."""

from dataclasses import dataclass, field, replace
from typing import Any

from holoqa.hrr import CORRECTED, PAPER

BUDGETS = ("short", "full")
FIRST_SEED = 1013


@dataclass(frozen=True)
class Variant:
    """One system.

    :param changes: The fields in which its architecture differs from the reference's.
    """

    description: str
    changes: dict[str, Any] = field(default_factory=dict)


def _undone(description: str, **correction: bool) -> Variant:
    return Variant(description, {"formula": replace(CORRECTED, **correction)})


VARIANTS = {
    "arms": {
        "baseline": Variant("Word and one-hot tags"),
        "word-only": Variant("Word alone"),
        "paper": Variant("The paper's formula"),
        "holographic": Variant("The corrected formula"),
    },
    "ablations": {
        "reference": Variant("Corrected formula, tag and entity slots, fixed fillers"),
        "paper": Variant("The paper's formula", {"formula": PAPER}),
        "gaussian": _undone("Gaussian roles and fillers", unitary=False),
        "unbalanced": _undone("Fillers of norm 1", balanced=False),
        "frame": _undone("A frame vector added", frame=True),
        "divided": _undone("Divided by the number of terms", average=True),
        "learned": Variant("Learned fillers", {"learn_fillers": True}),
        "dep": Variant("A dependency-label slot added", {"slots": ("pos", "ent", "dep")}),
        "no-features": Variant("The four features removed", {"features": "none"}),
        "feature-slots": Variant("The four features bound as slots", {"features": "slots"}),
    },
    "sentences": {
        "average": Variant("Averaged word vectors"),
        "unordered": Variant("Compressed tokens, added up"),
        "ordered": Variant("Compressed tokens and their bound pairs, added up"),
    },
}
