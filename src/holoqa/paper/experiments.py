"""The experiments that train a reader, and the choice of which runs to do."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from holoqa.errors import HoloQAError
from holoqa.nn.networks import DocumentReader, Network, stored_network
from holoqa.paper import sentences, timing
from holoqa.paper.lexicon import SLOTS
from holoqa.paper.records import FIRST_SEED, VARIANTS, Ledger, Record, Run, Task, write_log
from holoqa.paper.study import Study
from holoqa.training import checkpoint
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.distributed import flushing_denormals
from holoqa.training.presets import PRESETS, Preset

_N_SEEDS = {"arms": 1, "ablations": 2, "sentences": 2}

_SCHEDULES: dict[str, Record] = {
    "short": {
        "epochs": 2,
        "rate": 0.004,
        "warmup_steps": 100,
        "decay_share": 0.6,
        "validations_per_epoch": 2,
    },
    "full": {},
}

_EPOCHS = {"short": 0.3, "full": 4}
_REFERENCE = (
    Preset()
    .with_network(network="fusion", dropout=0.1, slots=SLOTS, learn_fillers=False)
    .with_schedule(batch_size=32, rate=0.003)
    .with_schedule(wrong_passages=0, unrelated_snippets=0, casual_questions=0, cropped_passages=0)
)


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


def arm_task(study: Study, run: Run) -> Task:
    """Train one arm, or go on from its checkpoint, and score its best weights."""
    preset = PRESETS[run.name].with_schedule(**_SCHEDULES[study.budget], seed=run.seed)
    preset = preset.with_schedule(epochs=study.epochs or preset.schedule.epochs)
    shared = study.used | {"epochs": preset.schedule.epochs}
    return Task(shared, asdict(preset), lambda: _train_arm(study, run, preset))


def count_parameters(network: Network) -> int:
    """Count the weights outside the word vectors and the codebook."""
    weights = network.named_parameters()
    return sum(weight.numel() for name, weight in weights if not name.startswith("tokens."))


def _train_arm(study: Study, run: Run, preset: Preset) -> Record:
    folder = study.folder / run.label
    try:
        reader = study.train(
            preset, study.examples, folder, monitor=study.dev_examples, resume=True
        )
    finally:
        if (folder / checkpoint.FILE_NAME).exists():
            state = Checkpoint.load(folder)
            write_log(study.folder, run, _by_epoch(state.history))
    network = stored_network(reader.model)
    assert isinstance(network, DocumentReader)
    details = {
        "hardware": str(study.hardware),
        "input_width": network.input_width,
        "parameters": count_parameters(network),
        "best_epoch": state.best_record["epoch"],
        "vocabulary": {
            "words": len(study.distinct_tokens(())),
            "triples": len(study.distinct_tokens(SLOTS)),
            "with_dep": len(study.distinct_tokens((*SLOTS, "dep"))),
        },
    }
    return study.read_dev(reader) | {"details": details}


def _by_epoch(history: list[Record]) -> Iterator[Record]:
    """Yield the mean loss and the last dev scores of each epoch."""
    for _, group in groupby(history[1:], key=lambda record: math.ceil(record["epoch"])):
        *_, last = records = list(group)
        yield {
            "epoch": last["epoch"],
            "loss": fmean(record["loss"] for record in records),
            **{name: last.get(f"monitor_{name}") for name in ("f1", "exact_match")},
        }


def ablation_task(study: Study, run: Run) -> Task:
    """Train one variant and score its last weights: the rate ends at zero, so none is chosen."""
    epochs = study.epochs or _EPOCHS[study.budget]
    preset = _REFERENCE.with_network(**VARIANTS["ablations"][run.name].changes)
    preset = preset.with_schedule(epochs=epochs, seed=run.seed)
    return Task(
        study.used | {"epochs": epochs}, asdict(preset), lambda: _train_ablation(study, preset)
    )


def _train_ablation(study: Study, preset: Preset) -> Record:
    with TemporaryDirectory(dir=study.folder, prefix=".") as folder:
        reader = study.train(preset, study.training.examples, Path(folder), validation=())
        network = stored_network(reader.model)
    details = {
        "hardware": str(study.hardware),
        "input_width": network.tokens.dim + network.tokens.extra_width,
        "parameters": count_parameters(network),
    }
    return study.read_dev(reader) | {"details": details}


_TASKS = {
    "arms": arm_task,
    "ablations": ablation_task,
    "sentences": sentences.task,
    "timing": timing.task,
}
