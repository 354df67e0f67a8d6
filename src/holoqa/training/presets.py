"""Named settings for training."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from holoqa.errors import HoloQAError
from holoqa.hrr import CORRECTED, PAPER, Formula
from holoqa.reading.config import Architecture

_RANGES: list[tuple[tuple[str, ...], str, Callable[[float], bool]]] = [
    (("epochs", "rate", "max_gradient_norm"), "above 0", lambda x: 0 < x < math.inf),
    (
        ("weight_decay", "wrong_passages", "unrelated_snippets"),
        "0 or more",
        lambda x: 0 <= x < math.inf,
    ),
    (
        ("dropout", "decay_share", "casual_questions", "cropped_passages", "word_dropout"),
        "from 0 to 1",
        lambda x: 0 <= x <= 1,
    ),
    (
        ("batch_size", "window", "max_answer_tokens"),
        "a whole number from 1 up",
        lambda x: isinstance(x, int) and x > 0,
    ),
    (
        ("n_tuned", "warmup_steps", "validations_per_epoch", "seed"),
        "a whole number from 0 up",
        lambda x: isinstance(x, int) and x >= 0,
    ),
    (("width",), "an even number from 2 up", lambda x: isinstance(x, int) and x > 0 and x % 2 == 0),
]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How a network is trained.

    :param optimiser: Muon for matrices with AdamW for the rest, AdamW, or the paper's Adamax.
    :param rate: The peak learning rate.
    :param decay_share: The last part of the run, over which the rate falls to zero.
    :param max_gradient_norm: Larger gradients are scaled down to this.
    :param wrong_passages: How many negatives, passages that lack the answer, are added for each
        question. Most are hard ones.
    :param unrelated_snippets: Likewise for a few sentences from any passage, which can offer an
        answer of the right kind with nothing else to go by.
    :param casual_questions: The share of questions put in lower case, without a question mark.
    :param cropped_passages: The share of passages cut down to a few sentences, which teach
        nearly as much in half the time.
    :param word_dropout: The chance that a very rare word is made unknown.
    """

    epochs: float = 4
    batch_size: int = 64
    optimiser: Literal["muon", "adamw", "adamax"] = "muon"
    rate: float = 0.0018
    weight_decay: float = 0.03
    warmup_steps: int = 100
    decay_share: float = 0.6
    max_gradient_norm: float = 10
    wrong_passages: float = 0.2
    unrelated_snippets: float = 0.15
    casual_questions: float = 0.15
    cropped_passages: float = 0.6
    word_dropout: float = 0.3
    validations_per_epoch: int = 1
    seed: int = 1013


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A network, how to train it, and how it reads.

    It knows which settings were given, so that a resumed run can take the rest from its checkpoint.

    :param window: The most tokens of a context that are read at a time.
    """

    architecture: Architecture = field(default_factory=Architecture)
    schedule: Schedule = field(default_factory=Schedule)
    window: int = 320
    max_answer_tokens: int = 30

    # Not a field, so that all settings count as given in a preset that is built or replaced.
    _given: ClassVar[frozenset[str] | None] = None

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting by name, whichever part it belongs to."""
        fields = asdict(self)
        return fields.pop("architecture") | fields.pop("schedule") | fields

    def with_settings(self, **changes: Any) -> Self:
        """Return this preset with any of its :attr:`settings` replaced."""
        return self._changed(changes, self.settings)

    def with_network(self, **changes: Any) -> Self:
        """Return this preset with some fields of its architecture replaced."""
        return self._changed(changes, vars(self.architecture))

    def with_schedule(self, **changes: Any) -> Self:
        """Return this preset with some fields of its schedule replaced."""
        return self._changed(changes, vars(self.schedule))

    def check(self) -> None:
        """Refuse a setting of the wrong kind, or out of its range."""
        settings = self.settings
        for names, wanted, is_valid in _RANGES:
            for name in names:
                if not (isinstance(value := settings[name], int | float) and is_valid(value)):
                    raise HoloQAError(f"{name} must be {wanted}, not {value!r}")
        for name, hint in (get_type_hints(Architecture) | get_type_hints(Schedule)).items():
            if get_origin(hint) is Literal and settings[name] not in (choices := get_args(hint)):
                raise HoloQAError(f"{name} must be {' or '.join(choices)}, not {settings[name]!r}")

    def with_given(self, *names: str) -> Self:
        """Return this preset with only these settings as given, and the rest as defaults."""
        preset = replace(self)
        object.__setattr__(preset, "_given", frozenset(names))
        return preset

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """Return this preset with each setting that was not given taken from ``defaults``."""
        if self._given is None:
            return self
        return self.with_settings(**{n: defaults[n] for n in self.settings.keys() - self._given})

    def _changed(self, changes: dict[str, Any], names: Collection[str]) -> Self:
        if unknown := changes.keys() - set(names):
            raise HoloQAError(f"no setting named {min(unknown)!r}; choose from {', '.join(names)}")
        if isinstance(changes.get("slots"), str):
            raise HoloQAError(f"slots must be a list of names, not {changes['slots']!r}")
        settings = self.settings | changes
        network, schedule = (
            {name: settings.pop(name) for name in vars(part)}
            for part in (self.architecture, self.schedule)
        )
        changed = type(self)(
            architecture=Architecture.of(network), schedule=Schedule(**schedule), **settings
        )
        return changed if self._given is None else changed.with_given(*self._given, *changes)


FINE_TUNING = Schedule(
    epochs=6,
    batch_size=32,
    rate=0.001,
    warmup_steps=20,
    decay_share=1,
    wrong_passages=0.2,
    unrelated_snippets=0.2,
    cropped_passages=0.15,
)

_DRQA_SCHEDULE = Schedule(
    epochs=40,
    batch_size=32,
    optimiser="adamax",
    rate=0.002,
    weight_decay=0,
    warmup_steps=0,
    decay_share=0,
    wrong_passages=0,
    unrelated_snippets=0,
    casual_questions=0,
    cropped_passages=0,
    word_dropout=0,
)


def _drqa(formula: Formula | None, slots: tuple[str, ...]) -> Preset:
    architecture = Architecture(
        network="drqa",
        width=256,
        dropout=0.4,
        formula=formula,
        slots=slots,
        learn_fillers=False,
        n_tuned=1001,  # a thousand question words, and the unknown word
    )
    # The window is longer than any passage in SQuAD, which DrQA reads whole.
    return Preset(
        architecture=architecture, schedule=_DRQA_SCHEDULE, window=1024, max_answer_tokens=15
    ).with_given("network", "formula", "slots")


# To name a preset is to give the settings that tell it from the others.
PRESETS = {
    "default": Preset().with_given("optimiser"),
    "baseline": _drqa(None, ("pos", "ent")),
    "paper": _drqa(PAPER, ("pos", "ent")),
    "word-only": _drqa(None, ()),
    "holographic": _drqa(CORRECTED, ("pos", "ent")),
}
