"""The state of a run, in one file that is replaced atomically."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from holoqa.errors import HoloQAError
from holoqa.storage import replacing

FILE_NAME = "checkpoint.safetensors"
VERSION = 3
_TENSOR_GROUPS = ("weights", "optimiser", "best")


@dataclass
class Checkpoint:
    """How far a run has come.

    :param settings: Everything that decides the result; a resumed run must match it.
    :param began_in: The format in which the run began, which tells what the defaults then were.
    :param seconds: Time spent in training steps.
    :param losses: The loss of each step since the last validation.
    :param history: One record for each validation.
    :param optimiser: All that only training needs.
    :param best: The weights with the best validation F1 so far.
    """

    settings: dict[str, Any]
    began_in: int = VERSION
    step: int = 0
    seconds: float = 0
    losses: list[float] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Tensor] = field(default_factory=dict)
    best: dict[str, Tensor] = field(default_factory=dict)

    @property
    def best_record(self) -> dict[str, Any]:
        """The validation that the best weights come from: of equals, the latest."""
        return max(reversed(self.history), key=lambda record: record["f1"])

    def save(self, folder: Path) -> None:
        """Write the checkpoint, and its history as ``metrics.jsonl``."""
        plain = {name: value for name, value in vars(self).items() if name not in _TENSOR_GROUPS}
        tensors = {
            f"{group}:{name}": tensor.contiguous()
            for group in _TENSOR_GROUPS
            for name, tensor in getattr(self, group).items()
        }
        with replacing(folder / FILE_NAME) as path:
            path.write_bytes(save(tensors, {"version": str(VERSION), "run": json.dumps(plain)}))
        with replacing(folder / "metrics.jsonl") as path:
            path.write_text("".join(json.dumps(record) + "\n" for record in self.history))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the checkpoint in ``folder``."""
        path = folder / FILE_NAME
        try:
            with safe_open(path, "pt") as file:
                if (version := int(file.metadata()["version"])) > VERSION:
                    raise HoloQAError(
                        f"{path} has format {version}, newer than {VERSION}: upgrade holoqa"
                    )
                checkpoint = cls(**{"began_in": version} | json.loads(file.metadata()["run"]))
                for key in file.offset_keys():
                    group, _, name = key.partition(":")
                    getattr(checkpoint, group)[name] = file.get_tensor(key).clone()
        except (OSError, SafetensorError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise HoloQAError(f"{path} is damaged: {error}") from error
        return checkpoint
