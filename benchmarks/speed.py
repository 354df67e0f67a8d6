"""Time every way of asking beside int8 DistilBERT, and draw F1 against latency."""

import random
from pathlib import Path

import typer
from chart import draw
from interfaces import by_length
from latency import in_bulk, one_at_a_time
from start import cold_start

from holoqa import Reader
from holoqa.datasets.files import read_dataset

CHART = Path(__file__).parents[1] / "docs/images/frontier.svg"


def main(data: Path, questions: int = 1000, chart: Path = CHART) -> None:
    """Print the tables for DATA, of which a random sample is asked one question at a time."""
    examples, reader = read_dataset(data).examples, Reader.load()
    sample = random.Random(0).sample(examples, min(questions, len(examples)))
    draw(one_at_a_time(reader, sample), len(sample), chart)
    in_bulk(reader, examples, sample)
    print()
    cold_start()
    print()
    by_length(reader, examples)


if __name__ == "__main__":
    typer.run(main)
