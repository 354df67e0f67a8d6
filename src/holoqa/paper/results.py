"""Gather whatever is finished in a folder into the contents of ``results.json``."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from holoqa.paper.records import Ledger, Record, read_record
from holoqa.paper.statistics import paired_bootstrap, seed_margin, verdict
from holoqa.paper.variants import BUDGETS, VARIANTS

ANALYSIS_FILE = "analysis.json"


def gather(folder: Path) -> Record:
    """Return the analysis and each budget's parts, leaving out what has not been run."""
    results = {}
    if (folder / ANALYSIS_FILE).exists():
        results["analysis"] = read_record(folder / ANALYSIS_FILE)
    for budget in BUDGETS:
        ledger = Ledger(folder / budget)
        parts = {part: compare(part, runs) for part in VARIANTS if (runs := ledger.finished(part))}
        for timing in ledger.finished("timing"):
            parts["timing"] = {"used": timing["shared"], **timing["details"]}
        if parts:
            results[budget] = parts
    return results


def compare(part: str, records: Sequence[Record]) -> Record:
    """Summarise each system's runs, and the differences between systems."""
    by_seed = sorted(records, key=lambda record: record["seed"])
    systems = {
        name: runs
        for name in VARIANTS[part]
        if (runs := [record for record in by_seed if record["name"] == name])
    }
    pairs = [
        pair for pair in combinations(systems, 2) if part != "ablations" or "reference" in pair
    ]
    return {
        "used": records[0]["shared"],
        "systems": {name: _summary(runs) for name, runs in systems.items()},
        "differences": [
            _difference(systems, name, against, metric)
            for against, name in pairs
            for metric in records[0]["scores"]
        ],
    }


def _summary(runs: Sequence[Record]) -> Record:
    return {
        "mean": {metric: _scores(runs, metric).mean() for metric in runs[0]["scores"]},
        "runs": [
            {"seed": run["seed"]}
            | {metric: _scores([run], metric).mean() for metric in run["scores"]}
            | run["details"]
            for run in runs
        ],
    }


def _difference(systems: dict[str, list[Record]], name: str, against: str, metric: str) -> Record:
    scores = {system: _scores(runs, metric) for system, runs in systems.items()}
    first, second = scores[name], scores[against]
    difference = first.mean() - second.mean()
    interval = paired_bootstrap(first.mean(axis=0), second.mean(axis=0))
    margin = seed_margin((one.mean(axis=1) for one in scores.values()), len(first), len(second))
    return {
        "name": name,
        "against": against,
        "metric": metric,
        "difference": difference,
        "interval": interval,
        "seed_margin": margin,
        "verdict": verdict(difference, interval, margin),
    }


def _scores(runs: Sequence[Record], metric: str) -> np.ndarray:
    """Return percentages, ``(n_runs, n_questions)``."""
    return 100 * np.array([run["scores"][metric] for run in runs], np.float64)
