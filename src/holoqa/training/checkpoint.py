"""A run's folder and its checkpoint, one file that is replaced atomically."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from holoqa.errors import HoloQAError
from holoqa.reading import config
from holoqa.storage import make_folder, replacing
from holoqa.text.annotators import TAGGERS
from holoqa.training.distributed import ProcessGroup

FILE_NAME = "checkpoint.safetensors"
VERSION = 4
_RELEASED_WEIGHTS = (3067571920, 660693383)  # checksums of the models bundled before format 4
_TENSOR_FIELDS = ("weights", "optimiser", "best")


@dataclass
class Checkpoint:
    """How far a run has come.

    :param settings: Everything that decides the result; a resumed run must match it.
    :param inputs: The names or paths from which its base model, annotator and so on were loaded.
    :param seconds: Time spent in training steps.
    :param losses: The loss of each step since the last validation.
    :param history: One record for each validation.
    :param both_stages: The validation scores of a finished model that has a verifier.
    :param optimiser: The optimisers' state, and the losses' own weights.
    :param best: The weights with the best validation F1 so far.
    """

    settings: dict[str, Any]
    inputs: dict[str, str] = field(default_factory=dict)
    step: int = 0
    seconds: float = 0
    losses: list[float] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    both_stages: dict[str, float] = field(default_factory=dict)
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Tensor] = field(default_factory=dict)
    best: dict[str, Tensor] = field(default_factory=dict)

    @property
    def best_record(self) -> dict[str, Any]:
        """The validation that the best weights come from: of equals, or with no F1, the latest."""
        return max(reversed(self.history), key=lambda record: record["f1"] or 0)

    def save(self, folder: Path) -> None:
        """Write the checkpoint, and its history as ``metrics.jsonl``."""
        metadata = {"version": str(VERSION), "run": json.dumps(self._fields())}
        with replacing(folder / FILE_NAME) as path:
            path.write_bytes(save(self._tensors(), metadata))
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
                fields = json.loads(file.metadata()["run"])
                tensors = {key: file.get_tensor(key).clone() for key in file.offset_keys()}
            if version < VERSION:
                fields, tensors = _migrate(fields, tensors)
            return cls._of(fields, tensors)
        except (OSError, SafetensorError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise HoloQAError(f"{path} is damaged: {error}") from error

    @classmethod
    def find(cls, folder: Path, group: ProcessGroup) -> Self:
        """Give every rank the checkpoint that rank 0 finds in ``folder``, or an empty one."""
        state = cls.load(folder) if group.is_main and (folder / FILE_NAME).exists() else cls({})
        if group.size == 1:
            return state
        fields = group.broadcast_json(state._fields())
        return cls._of(fields, load(group.broadcast(save(state._tensors()))))

    @classmethod
    def _of(cls, fields: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        state = cls(**fields)
        for key, tensor in tensors.items():
            part, _, name = key.partition(":")
            getattr(state, part)[name] = tensor
        return state

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _TENSOR_FIELDS}

    def _tensors(self) -> dict[str, Tensor]:
        return {
            f"{part}:{name}": tensor.contiguous()
            for part in _TENSOR_FIELDS
            for name, tensor in getattr(self, part).items()
        }

    def check(self, settings: dict[str, Any], aim: str) -> None:
        """Refuse ``settings`` that are not this run's."""
        for name, then in self.settings.items():
            if settings[name] != then:
                raise HoloQAError(f"cannot {aim}: {name} was {then} and is now {settings[name]}")


def _migrate(
    fields: dict[str, Any], tensors: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Bring a checkpoint of formats 1 to 3 up to date, filling in what it lacks."""
    fields.pop("began_in", None)
    settings = fields["settings"] = {"teacher": None, "unanswerable weight": 1} | fields["settings"]
    annotator, _, _ = settings["annotator"].partition(" ")
    fields["inputs"] = {"annotator": annotator} if annotator in TAGGERS else {}
    if settings["starting model"] in _RELEASED_WEIGHTS:
        fields["inputs"]["base"] = "bundled"
    renamed = {
        key.replace("optimiser:imitation.", "optimiser:losses.hidden_states."): tensor
        for key, tensor in tensors.items()
    }
    return fields, renamed


@contextmanager
def lock_folder(folder: Path, resume: bool) -> Iterator[None]:
    """Keep other runs out of ``folder``, which must be empty or hold the run to be resumed."""
    make_folder(folder)
    _check_contents(folder, resume)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise HoloQAError(f"another run is training into {folder}") from error
    with held:
        yield


def _check_contents(folder: Path, resume: bool) -> None:
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if not names or (resume and FILE_NAME in names):
        return
    if config.FILE_NAME in names:
        raise HoloQAError(f"{folder} already holds a model; choose another folder or delete it")
    if FILE_NAME in names:
        raise HoloQAError(f"{folder} holds an unfinished run; add --resume, or delete it")
    raise HoloQAError(f"{folder} is not empty; choose another folder")
