"""Score a model and tinyroberta on question sets, answering always and by default."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import typer
from peer import TinyRoberta

from holoqa import Reader
from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.datasets.metrics import Scores, score
from holoqa.reading.reader import map_in_threads

type Outcome = tuple[str, bool]  # the best span, and whether it is given by default


def ours(reader: Reader, examples: Sequence[Example]) -> list[Outcome]:
    found = reader.ask_many(((one.question, one.context) for one in examples), min_score=0)
    return [(best.answer, best.score >= reader.threshold) for best, *_ in found]


def theirs(peer: TinyRoberta, examples: Sequence[Example]) -> list[Outcome]:
    found = map_in_threads(lambda one: peer.read(one.question, one.context), examples)
    return [(answer, margin > 0) for answer, margin in found]


def cells(examples: Sequence[Example], outcomes: Sequence[Outcome]) -> str:
    pairs = list(zip(examples, outcomes, strict=True))

    def scored(some: Sequence[tuple[Example, Outcome]], *, always: bool) -> Scores:
        answers = {one.id: answer if always or given else "" for one, (answer, given) in some}
        return score([one for one, _ in some], answers)

    answerable = [pair for pair in pairs if pair[0].references]
    unanswerable = [pair for pair in pairs if not pair[0].references]
    always, by_default = scored(answerable, always=True), scored(pairs, always=False)
    refused = (
        f"{np.mean([not given for _, (_, given) in some]):.1%}" if some else ""
        for some in (answerable, unanswerable)
    )
    return f"{always.f1:.2f} | {always.exact_match:.2f} | {by_default.f1:.2f} | " + " | ".join(
        refused
    )


def main(files: list[Path], model: str = "bundled", peer: bool = True) -> None:
    """Print a row for each of FILES and each system. The first two scores omit the unanswerable."""
    print(
        "| Data | System | F1 | Exact match | F1, refusing by default "
        "| Answerable, refused | Unanswerable, refused |\n|" + " --- |" * 7
    )
    for file in files:
        examples = read_dataset(file).examples
        systems = {model: partial(ours, Reader.load(model))}
        if peer:
            systems["tinyroberta"] = partial(theirs, TinyRoberta(1))
        for name, ask in systems.items():
            print(f"| {file.name} | {name} | {cells(examples, ask(examples))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
