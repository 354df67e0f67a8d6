"""The runs of a reproduction, and their records, which any number of processes may add to."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from holoqa.errors import HoloQAError
from holoqa.hrr import CORRECTED, PAPER
from holoqa.progress import notify
from holoqa.storage import make_folder, replacing

BUDGETS = ("short", "full")
FIRST_SEED = 1013

Record = dict[str, Any]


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


@dataclass(frozen=True)
class Run:
    """One system of one part of the reproduction, with one seed."""

    part: str
    name: str
    seed: int

    @property
    def label(self) -> str:
        """The name of its files."""
        return f"{self.name}-{self.seed}"

    def __str__(self) -> str:
        return f"{self.part}/{self.label}"


@dataclass(frozen=True)
class Task:
    """How to do a run.

    :param shared: The settings that all runs of its part must agree on to be compared.
    :param own: The other settings that decide its result.
    :param work: Does the run and returns what it measured.
    """

    shared: Record
    own: Record
    work: Callable[[], Record]


class Ledger:
    """The finished runs of the budget whose folder is ``folder``."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "scores"

    def finished(self, part: str) -> list[Record]:
        """Read the records of one part."""
        return [read_record(path) for path in sorted((self._folder / part).glob("[!.]*.json"))]

    def complete(self, run: Run, task: Task, *, again: bool = False) -> None:
        """Do ``task`` and keep its record, unless it is finished or another process is at it.

        :param again: Whether to replace a finished record.
        """
        path = self._folder / f"{run}.json"
        make_folder(path.parent)
        try:
            claim = FileLock(path.with_name(f".{run.label}.lock")).acquire(blocking=False)
        except Timeout:
            notify(f"Leaving {run} to the process that is running it")
            return
        with claim:
            self._refuse_other_settings(run, task)
            if path.exists() and not again:
                return
            notify(f"Running {run}")
            record = {"name": run.name, "seed": run.seed, "shared": task.shared, "own": task.own}
            record |= task.work()
            with FileLock(path.with_name(".lock")):
                self._refuse_other_settings(run, task)  # other runs may have finished meanwhile
                write_record(path, record)

    def _refuse_other_settings(self, run: Run, task: Task) -> None:
        for record in self.finished(run.part):
            other = Run(run.part, record["name"], record["seed"])
            for group in ("shared", "own") if other == run else ("shared",):
                for name, now in json.loads(json.dumps(getattr(task, group))).items():
                    if (then := record[group].get(name)) != now:
                        raise HoloQAError(
                            f"{self._folder / f'{other}.json'} was run with other settings: "
                            f"{name} was {then} and is now {now}; choose another --out"
                        )


def write_log(folder: Path, run: Run, epochs: Iterable[Record]) -> None:
    """Write an arm's epochs as ``ARM.jsonl``, or for a later seed as ``ARM-SEED.jsonl``."""
    name = run.name if run.seed == FIRST_SEED else run.label
    with replacing(folder / f"{name}.jsonl") as temporary:
        temporary.write_text("".join(json.dumps(epoch) + "\n" for epoch in epochs))


def read_logs(folder: Path) -> dict[str, list[list[Record]]]:
    """Return the logs in a budget's folder, finished or not: for each arm, one for each seed."""
    logs: dict[str, list[list[Record]]] = {}
    for arm in VARIANTS["arms"]:
        for path in sorted([*folder.glob(f"{arm}.jsonl"), *folder.glob(f"{arm}-[0-9]*.jsonl")]):
            try:
                epochs = [dict(json.loads(line)) for line in path.read_bytes().splitlines()]
            except (OSError, ValueError, TypeError) as error:
                raise HoloQAError(f"{path} is damaged: {error}") from error
            logs.setdefault(arm, []).append(epochs)
    return logs


def write_record(path: Path, record: Record, indent: int | None = None) -> None:
    """Write ``record`` as strict JSON, atomically."""
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(record, indent=indent, allow_nan=False) + "\n")


def read_record(path: Path) -> Record:
    """Read what :func:`write_record` wrote."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise HoloQAError(f"{path} is damaged; delete it to measure it again") from error
