"""Time text in to answer out, tagging included and nothing cached, beside int8 DistilBERT."""

import os
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer
from peer import DistilBert

from holoqa import Reader
from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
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


def main(data: Path, questions: int = 1000, model: Path | None = None) -> None:
    """Ask a random sample of DATA's questions one at a time, and then all at once."""
    examples = read_dataset(data).examples
    sample = random.Random(0).sample(examples, min(questions, len(examples)))
    reader = Reader.load(model)
    contestants: dict[str, Ask] = {
        "holoqa, 1 thread": lambda q, c: reader.ask(q, c, min_score=0)[0].answer
    }
    for n_threads in sorted({1, os.cpu_count() or 1}):
        contestants[f"DistilBERT int8, {n_threads} thread(s)"] = DistilBert(n_threads).ask

    print(f"| {len(sample):,} questions | F1 | Mean ms | Median ms | 99th percentile ms |")
    print("| --- | --- | --- | --- | --- |")
    means = []
    for name, results in race(contestants, sample).items():
        seconds, answers = zip(*results, strict=True)
        f1 = score(sample, {one.id: answer for one, answer in zip(sample, answers, strict=True)}).f1
        means.append(1000 * np.mean(seconds))
        median, slow = 1000 * np.percentile(seconds, [50, 99])
        print(f"| {name} | {f1:.1f} | {means[-1]:.2f} | {median:.2f} | {slow:.2f} |")
    print(f"\nholoqa is {min(means[1:]) / means[0]:.1f} times as fast as DistilBERT at its best.")

    began = time.perf_counter()
    reader.ask_many((example.question, example.context) for example in examples)
    ours = len(examples) / (time.perf_counter() - began)
    peer, part = DistilBert(1), sample[: len(sample) // 2]
    began = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # for throughput, one question on each core
        list(pool.map(lambda example: peer.ask(example.question, example.context), part))
    theirs = max(len(part) / (time.perf_counter() - began), 1000 / min(means[1:]))
    print(
        f"In bulk: {ours:,.0f} questions a second against {theirs:.0f}, {ours / theirs:.1f} times."
    )


if __name__ == "__main__":
    typer.run(main)
