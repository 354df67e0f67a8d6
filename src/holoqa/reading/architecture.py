"""What a model's network is made of."""

from dataclasses import dataclass
from typing import Literal

from holoqa.errors import HoloQAError
from holoqa.hrr import CORRECTED, Formula
from holoqa.text.features import FEATURE_SLOTS
from holoqa.text.tokens import Labels


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The settings that a network is built from.

    :param network: One of the two small readers, or DrQA's Document Reader.
    :param width: The size of a state, both directions together.
    :param formula: How tags are bound to words. With ``None`` they are one-hot inputs instead.
    :param slots: Which of the annotator's tags are used.
    :param features: Whether the four match features are inputs, further slots, or left out.
    :param learn_fillers: Whether the labels' vectors are trained.
    :param n_tuned: How many of the commonest question words have their vectors trained.
    """

    network: Literal["coattention", "fusion", "drqa"] = "coattention"
    width: int = 128
    dropout: float = 0.05
    formula: Formula | None = CORRECTED
    slots: tuple[str, ...] = ("pos", "ent", "dep", "shape")
    features: Literal["inputs", "slots", "none"] = "inputs"
    learn_fillers: bool = True
    n_tuned: int = 0

    def slot_sizes(self, labels: Labels) -> dict[str, int]:
        """Return the number of labels in each slot, given an annotator's ``labels``."""
        if unknown := set(self.slots) - labels.keys():
            raise HoloQAError(f"no slot named {min(unknown)!r}; choose from {', '.join(labels)}")
        sizes = {slot: len(labels[slot]) for slot in self.slots}
        return sizes | FEATURE_SLOTS if self.features == "slots" else sizes
