"""How far apart two systems are, and whether noise could explain it."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from holoqa.errors import needs_extra

with needs_extra("report"):
    from scipy import stats

_N_RESAMPLES = 2000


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
