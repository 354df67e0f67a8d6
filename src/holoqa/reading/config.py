"""A model's settings, as its ``config.json`` holds them."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from holoqa.errors import HoloQAError
from holoqa.hrr import CORRECTED, Formula
from holoqa.reading.calibration import Calibration
from holoqa.text.features import FEATURE_SLOTS
from holoqa.text.tokens import Labels

FILE_NAME = "config.json"
FORMAT, VERSION = "holoqa model", 4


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

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """Build one from its fields as JSON has them."""
        built = cls(**fields)
        formula = fields["formula"]
        formula = Formula(**formula) if isinstance(formula, dict) else formula
        return replace(built, formula=formula, slots=tuple(built.slots))

    def slot_sizes(self, labels: Labels) -> dict[str, int]:
        """Return the number of labels in each slot, given an annotator's ``labels``."""
        if unknown := set(self.slots) - labels.keys():
            raise HoloQAError(f"no slot named {min(unknown)!r}; choose from {', '.join(labels)}")
        sizes = {slot: len(labels[slot]) for slot in self.slots}
        return sizes | FEATURE_SLOTS if self.features == "slots" else sizes


@dataclass(frozen=True, kw_only=True)
class VerifierConfig:
    """How the verifier's output and the skimmer's become one score.

    :param skimmer_vote: The weight of the skimmer's log-probabilities in choosing a span.
    :param skimmer_weight: The weight of its log-odds that there is an answer.
    :param relevance_weight: The weight of the verifier's relevance there. Its log-odds have 1.
    """

    skimmer_vote: float = 0
    skimmer_weight: float = 0
    relevance_weight: float = 0
    calibration: Calibration = field(default_factory=Calibration)


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """Everything about a model but its arrays.

    :param annotator: The name that loads the annotator.
    :param annotator_identity: Which one exactly the model was trained with.
    :param own_vectors: Whether the folder holds a vector table, or uses the bundled one.
    :param window: The most tokens of a context that are read at a time.
    :param mends_typos: Whether a question's mistyped words are respelled before it is read.
    :param calibration: The skimmer's own.
    :param checksums: The CRC-32 of each file that the model needs.
    """

    architecture: Architecture
    annotator: str
    annotator_identity: str
    vectors: str
    own_vectors: bool
    window: int
    max_answer_tokens: int
    mends_typos: bool = False
    calibration: Calibration
    verifier: VerifierConfig | None = None
    checksums: dict[str, int]

    def to_json(self) -> str:
        """Return the file's text."""
        return json.dumps({"format": FORMAT, "version": VERSION, **asdict(self)}, indent=2) + "\n"

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the configuration of the model in ``folder``."""
        path = folder / FILE_NAME
        if not path.is_file():
            reason = f"it has no {FILE_NAME}" if folder.is_dir() else "there is no such folder"
            raise HoloQAError(f"{folder} is not a model: {reason}")
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format", None) != FORMAT:
                raise HoloQAError(f"{folder} is not a holoqa model")
            if (version := fields.pop("version")) > VERSION:
                raise HoloQAError(
                    f"{folder} has model format {version}, newer than {VERSION}: upgrade holoqa"
                )
            fields["architecture"] = Architecture.of(fields["architecture"])
            fields["calibration"] = Calibration(**fields["calibration"])
            if verifier := fields.get("verifier"):
                verifier["calibration"] = Calibration(**verifier["calibration"])
                fields["verifier"] = VerifierConfig(**verifier)
            config = cls(**fields)
            if config.window < 1 or config.max_answer_tokens < 1:
                raise ValueError("window and max_answer_tokens must be positive")
            return config
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise HoloQAError(f"{path} is damaged: {error!r}") from error
