"""Time every way of asking beside int8 tinyroberta, and draw F1 against latency."""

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


def main(
    data: Path, questions: int | None = None, model: str | None = None, chart: Path = CHART
) -> None:
    """Print the tables for DATA, whose questions, or a sample of them, are asked one at a time.

    MODEL, if given, races beside the bundled one.
    """
    examples, readers = read_dataset(data).examples, {"holoqa": Reader.load()}
    readers |= {model: Reader.load(model)} if model else {}
    sample = random.Random(0).sample(examples, min(questions or len(examples), len(examples)))
    draw(one_at_a_time(readers, sample), len(sample), chart)
    in_bulk(readers, examples, 300)
    print()
    cold_start()
    print()
    by_length(readers, examples)


if __name__ == "__main__":
    typer.run(main)
