import numpy as np
import pytest
from scipy import stats

from holoqa.paper.results import compare, paired_bootstrap, rank_correlation, seed_margin, verdict


def test_bootstrap_agrees_with_the_normal_interval():
    generator = np.random.default_rng(1)
    difficulty = generator.normal(0, 50, 2000)  # which only pairing cancels
    differences = generator.normal(1, 3, 2000)
    error = differences.std() / 2000**0.5
    expected = differences.mean() + np.array([-1.96, 1.96]) * error
    found = paired_bootstrap(difficulty + differences, difficulty)
    assert found == pytest.approx(expected, abs=0.2 * error)


def test_bootstrap_of_right_and_wrong_is_the_binomial_interval():
    found = paired_bootstrap([1] * 30 + [0] * 70, [0] * 100)
    assert found == pytest.approx(np.array(stats.binom.interval(0.95, 100, 0.3)) / 100, abs=0.011)


def test_seed_margin_of_two_systems_is_students_interval():
    first, second = [70.1, 70.9, 69.8], [68.2, 69.0]
    low, high = stats.ttest_ind(first, second).confidence_interval()
    assert seed_margin([first, second], 3, 2) == pytest.approx((high - low) / 2)


def test_seed_margin_pools_every_system():
    # Variances of 2, 0 and 8 with one degree of freedom each; t(3) is 3.182 in the tables.
    margin = seed_margin([[1, 3], [5, 5], [0, 4], [9]], 2, 2)
    assert margin == pytest.approx(3.182 * (10 / 3) ** 0.5, rel=1e-3)
    assert seed_margin([[1], [2]], 1, 1) is None


@pytest.mark.parametrize(
    ("difference", "interval", "margin", "expected"),
    [
        (1.0, (0.5, 1.5), 0.4, "higher"),
        (-1.0, (-1.5, -0.5), 0.4, "lower"),
        (1.0, (0.5, 1.5), 1.2, "within noise"),
        (1.0, (-0.1, 2.1), 0.1, "within noise"),
        (0.0, (0.0, 0.0), None, "within noise"),
        (1.0, (0.5, 1.5), None, "higher in one run; seed noise unmeasured"),
    ],
)
def test_a_verdict_needs_both_kinds_of_evidence(difference, interval, margin, expected):
    assert verdict(difference, interval, margin) == expected


def test_rank_correlation():
    # Squared rank differences add up to 2, so 1 - 6 * 2 / (4 * 15).
    assert rank_correlation([1, 2, 3, 400], [1, 3, 2, 4]) == pytest.approx(0.8)
    assert rank_correlation([1, 2, 3], [7, 7, 7]) is None


def test_ablations_are_compared_with_the_reference_alone():
    def record(name, seed, n_right):
        scores = {"f1": [1] * n_right + [0] * (100 - n_right)}
        return {"name": name, "seed": seed, "shared": {}, "scores": scores, "details": {}}

    others = [record("dep", 2, 81), record("dep", 1, 79), record("frame", 1, 51)]
    assert compare("ablations", others)["differences"] == []
    result = compare("ablations", [*others, record("reference", 1, 49), record("reference", 2, 51)])
    assert [run["f1"] for run in result["systems"]["dep"]["runs"]] == [79, 81]
    assert [(one["name"], one["difference"], one["verdict"]) for one in result["differences"]] == [
        ("frame", 1, "within noise"),
        ("dep", 30, "higher"),
    ]
