"""Time text in to answer out, tagging included and nothing cached, beside int8 tinyroberta."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from chart import Point
from peer import TinyRoberta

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


def always_answering(reader: Reader) -> Ask:
    return lambda question, context: reader.ask(question, context, min_score=0)[0].answer


def one_at_a_time(readers: dict[str, Reader], sample: Sequence[Example]) -> dict[str, Point]:
    """Print each contestant's accuracy and times, and return them."""
    contestants = {name: always_answering(reader) for name, reader in readers.items()}
    for n_threads in sorted({1, os.process_cpu_count() or 1}):
        contestants[f"tinyroberta int8, {n_threads} thread(s)"] = TinyRoberta(n_threads).ask

    print(f"| {len(sample):,} questions | F1 | Mean ms | Median ms | 99th percentile ms |")
    print("| --- | --- | --- | --- | --- |")
    points = {}
    for name, results in race(contestants, sample).items():
        seconds, answers = zip(*results, strict=True)
        f1 = score(sample, {one.id: answer for one, answer in zip(sample, answers, strict=True)}).f1
        points[name] = Point(1000 * np.mean(seconds), f1, name in readers)
        median, slow = 1000 * np.percentile(seconds, [50, 99])
        print(
            f"| {name} | {f1:.1f} | {points[name].milliseconds:.2f} | {median:.2f} | {slow:.2f} |"
        )
    theirs = min(point.milliseconds for point in points.values() if not point.is_ours)
    for name in readers:
        print(f"{name}: {theirs / points[name].milliseconds:.1f} times tinyroberta at its best.")
    return points


def in_bulk(readers: dict[str, Reader], examples: Sequence[Example], n_for_peer: int) -> None:
    """Print our throughput on ``examples``, and the slower peer's on an even sample of them."""
    peer, sample = TinyRoberta(1), examples[:: max(len(examples) // n_for_peer, 1)]
    began = time.perf_counter()
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:  # one question a core is its best
        list(pool.map(lambda example: peer.ask(example.question, example.context), sample))
    theirs = len(sample) / (time.perf_counter() - began)
    for name, reader in readers.items():
        began = time.perf_counter()
        reader.ask_many((example.question, example.context) for example in examples)
        ours = len(examples) / (time.perf_counter() - began)
        print(
            f"{name} in bulk: {ours:,.0f} a second against {theirs:.0f}, {ours / theirs:.1f} times."
        )
