"""Time text in to answer out, tagging included and nothing cached, beside int8 DistilBERT."""

import os
import random
import time
from collections.abc import Callable, Sequence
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
    """Ask a random sample of DATA's questions one at a time, each on a different passage."""
    examples = read_dataset(data).examples
    shuffled = random.Random(0).sample(examples, len(examples))
    first_on_passage = {example.context: example for example in shuffled}
    sample = list(first_on_passage.values())[:questions]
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


if __name__ == "__main__":
    typer.run(main)
