"""Finished runs, one JSON file each, which any number of processes may add to."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from holoqa.errors import HoloQAError
from holoqa.progress import notify
from holoqa.storage import make_folder, replacing

Record = dict[str, Any]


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
