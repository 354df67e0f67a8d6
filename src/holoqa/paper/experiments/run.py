"""Choose runs by name, and do those that are not finished."""

from collections.abc import Iterable, Sequence

from holoqa.errors import HoloQAError
from holoqa.paper.experiments import ablations, arms, sentences, timing
from holoqa.paper.experiments.study import Study
from holoqa.paper.records import Ledger, Run
from holoqa.paper.variants import FIRST_SEED, VARIANTS
from holoqa.training.hardware import flushing_denormals

_TASKS = {
    "arms": arms.task,
    "ablations": ablations.task,
    "sentences": sentences.task,
    "timing": timing.task,
}
_N_SEEDS = {"arms": 1, "ablations": 2, "sentences": 2}


def choose_runs(only: Sequence[str] = (), n_seeds: int | None = None) -> list[Run]:
    """List runs, with every system's first seed before any second one.

    :param only: Such as ``arms``, ``ablations/dep`` or ``ablations/dep-1014``; by default, all.
        ``report`` stands for no run.
    """
    runs = [
        Run(part, name, FIRST_SEED + repeat)
        for part, variants in VARIANTS.items()
        for repeat in range(n_seeds or _N_SEEDS[part])
        for name in variants
    ] + [Run("timing", "timing", FIRST_SEED)]
    chosen = []
    for name in only or _TASKS:
        found = [run for run in runs if name in (run.part, f"{run.part}/{run.name}", str(run))]
        if not found and name != "report":
            part = name.partition("/")[0]
            choices = [str(run) for run in runs if run.part == part] or [*_TASKS, "report"]
            raise HoloQAError(f"nothing to run is named {name!r}; choose from {', '.join(choices)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def complete(study: Study, runs: Iterable[Run], *, retime: bool = False) -> None:
    """Do each of ``runs`` that is neither finished nor in another process's hands.

    :param retime: Whether to replace finished timings.
    """
    ledger = Ledger(study.folder)
    for run in runs:
        task = _TASKS[run.part](study, run)
        with flushing_denormals():
            ledger.complete(run, task, again=retime and run.part == "timing")
