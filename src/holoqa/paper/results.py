"""Compare the finished runs in a folder, and say whether noise could explain each difference."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from holoqa.errors import needs_extra
from holoqa.paper.records import BUDGETS, VARIANTS, Ledger, Record, read_logs, read_record

with needs_extra("report"):
    from scipy import stats

ANALYSIS_FILE = "analysis.json"
_N_RESAMPLES = 2000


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
        if logs := read_logs(folder / budget):
            parts["curves"] = logs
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


def paired_bootstrap(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """Return a 95% interval for the mean of ``first - second``, each ``(n_questions,)``."""
    differences = np.asarray(first) - np.asarray(second)
    generator, n_questions = np.random.default_rng(0), len(differences)
    means = [
        differences[generator.integers(n_questions, size=n_questions)].mean()
        for _ in range(_N_RESAMPLES)
    ]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def seed_margin(systems: Iterable[Sequence[float]], n_first: int, n_second: int) -> float | None:
    """Return how far seeds alone move a difference of two means, 19 times in 20.

    Two runs say little about their own spread, so the variance is pooled over all the systems.

    :param systems: Each system's score with each of its seeds.
    :param n_first: The number of seeds behind one mean; likewise ``n_second``.
    :returns: Half of Student's interval, or ``None`` if no system was run twice.
    """
    deviations = [np.subtract(scores, np.mean(scores)) for scores in systems]
    degrees = sum(len(one) - 1 for one in deviations)
    if not degrees:
        return None
    variance = sum(one @ one for one in deviations) / degrees
    return float(stats.t.ppf(0.975, degrees) * np.sqrt(variance * (1 / n_first + 1 / n_second)))


def verdict(difference: float, interval: tuple[float, float], margin: float | None) -> str:
    """Call a difference real only if neither the choice of questions nor of seeds explains it."""
    low, high = interval
    if low <= 0 <= high or abs(difference) <= (margin or 0):
        return "within noise"
    direction = "higher" if difference > 0 else "lower"
    return f"{direction} in one run; seed noise unmeasured" if margin is None else direction


def rank_correlation(first: ArrayLike, second: ArrayLike) -> float | None:
    """Return Spearman's coefficient, or ``None`` if either side is constant."""
    if not np.ptp(np.asarray(first)) or not np.ptp(np.asarray(second)):
        return None
    return float(stats.spearmanr(first, second).statistic)
