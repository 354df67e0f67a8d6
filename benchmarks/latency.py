"""Time text in to answer out, tagging included and nothing cached, beside int8 DistilBERT."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from chart import Point
from peer import DistilBert

from holoqa import Reader
from holoqa.datasets.examples import Example
from holoqa.datasets.metrics import score

Ask = Callable[[str, str], str]
TURN = 50  # questions in a row; taking turns spreads the machine's noise evenly


def race(
    contestants: dict[str, Ask], examples: Sequence[Example]
) -> dict[str, list[tuple[float, str]]]:
    """Return each contestant's seconds and answer for each example."""
    results: dict[str, list[tuple[float, str]]] = {name: [] for name in contestants}
    for first in range(0, len(examples), TURN):
        for name, ask in contestants.items():
            ask("What is this?", "A call to warm up.")
            for example in examples[first : first + TURN]:
                began = time.perf_counter()
                answer = ask(example.question, example.context)
                results[name].append((time.perf_counter() - began, answer))
    return results


def one_at_a_time(reader: Reader, sample: Sequence[Example]) -> dict[str, Point]:
    """Print each contestant's accuracy and times, and return them with holoqa's first."""
    contestants: dict[str, Ask] = {
        "holoqa, 1 thread": lambda q, c: reader.ask(q, c, min_score=0)[0].answer
    }
    for n_threads in sorted({1, os.process_cpu_count() or 1}):
        contestants[f"DistilBERT int8, {n_threads} thread(s)"] = DistilBert(n_threads).ask

    print(f"| {len(sample):,} questions | F1 | Mean ms | Median ms | 99th percentile ms |")
    print("| --- | --- | --- | --- | --- |")
    points = {}
    for name, results in race(contestants, sample).items():
        seconds, answers = zip(*results, strict=True)
        f1 = score(sample, {one.id: answer for one, answer in zip(sample, answers, strict=True)}).f1
        points[name] = Point(1000 * np.mean(seconds), f1)
        median, slow = 1000 * np.percentile(seconds, [50, 99])
        print(
            f"| {name} | {f1:.1f} | {points[name].milliseconds:.2f} | {median:.2f} | {slow:.2f} |"
        )
    ours, *theirs = (point.milliseconds for point in points.values())
    print(f"\nholoqa is {min(theirs) / ours:.1f} times as fast as DistilBERT at its best.")
    return points


def in_bulk(reader: Reader, examples: Sequence[Example], sample: Sequence[Example]) -> None:
    """Print holoqa's throughput on ``examples``, and the slower peer's on a ``sample`` of them."""
    began = time.perf_counter()
    reader.ask_many((example.question, example.context) for example in examples)
    ours = len(examples) / (time.perf_counter() - began)
    peer = DistilBert(1)
    began = time.perf_counter()
    with ThreadPoolExecutor(
        os.process_cpu_count()
    ) as pool:  # one question on each core is its best
        list(pool.map(lambda example: peer.ask(example.question, example.context), sample))
    theirs = len(sample) / (time.perf_counter() - began)
    print(
        f"In bulk: {ours:,.0f} questions a second against {theirs:.0f}, {ours / theirs:.1f} times."
    )
