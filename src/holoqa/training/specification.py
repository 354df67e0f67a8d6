"""What a run is to train."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch

from holoqa.datasets.examples import Example
from holoqa.errors import HoloQAError
from holoqa.nn.networks import Network, build_network, stored_network
from holoqa.reading.model import Model
from holoqa.text.tokens import Annotator
from holoqa.training.prepared import Prepared
from holoqa.training.presets import FINE_TUNING, Preset
from holoqa.vectors.table import UNKNOWN, WordVectors


@dataclass(frozen=True)
class Job:
    """What to train.

    :param parent: The model to start from, if any.
    :param teacher: A folder with a larger model's output on the examples, to learn from as well.
    """

    preset: Preset
    annotator: Annotator
    vectors: WordVectors
    parent: Model | None = None
    teacher: Path | None = None

    @classmethod
    def fine_tuning(cls, parent: Model) -> Self:
        """Go on from ``parent``, with its network, annotator and vectors."""
        preset = Preset(
            architecture=parent.config.architecture,
            schedule=FINE_TUNING,
            window=parent.config.window,
            max_answer_tokens=parent.config.max_answer_tokens,
        )
        return cls(preset, parent.annotator, parent.vectors, parent)

    def fitted_to(self, data: Prepared) -> Self:
        """Allow longer answers, if more than one in twenty of ``data``'s would not fit."""
        first, last = data.spans[data.spans[:, 0] >= 0].T
        needed = min(int(np.percentile(last + 1 - first, 95)), self.preset.window)
        limit = max(needed, self.preset.max_answer_tokens)
        return replace(self, preset=replace(self.preset, max_answer_tokens=limit))

    def network(self, data: Prepared) -> Network:
        """Return the network as it is before the first step on ``data``."""
        if self.parent:
            return stored_network(self.parent)
        architecture, seed = self.preset.architecture, self.preset.schedule.seed
        network = build_network(architecture, self.annotator.labels, self.vectors, seed)
        counts = np.bincount(
            np.concatenate([data.text(text).words for text in data.questions[:, 0]])
        )
        by_count = np.argsort(-counts, kind="stable")
        commonest = by_count[(counts[by_count] > 0) & (by_count != UNKNOWN)]
        network.tokens.tune(torch.from_numpy(np.r_[UNKNOWN, commonest]))
        return network

    def check(self, examples: Sequence[Example]) -> None:
        """Refuse a job that cannot be done on ``examples``."""
        self.preset.architecture.slot_sizes(self.annotator.labels)
        schedule = self.preset.schedule
        for name in ("epochs", "batch_size", "rate"):
            if not 0 < getattr(schedule, name) < math.inf:
                raise HoloQAError(f"{name} must be above 0, not {getattr(schedule, name)}")
        if self.teacher and self.preset.architecture.network != "coattention":
            raise HoloQAError("only the default network can learn from a teacher")
        if not any(example.references for example in examples):
            raise HoloQAError("there is no question with an answer to train on")
        if self.preset.architecture.network == "drqa" and not all(
            one.references for one in examples
        ):
            raise HoloQAError("DrQA cannot learn unanswerable questions; use the default preset")
