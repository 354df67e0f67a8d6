"""Fit the weights that combine the search's score with the reader's."""

import json
import os
import random
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from holoqa import Reader
from holoqa.datasets.examples import Example, hold_out
from holoqa.datasets.files import read_dataset, write_articles
from holoqa.datasets.metrics import f1
from holoqa.documents.collection import N_READ, Collection
from holoqa.documents.scoring import WEIGHTS, Scoring, log_odds
from holoqa.progress import track

ABSENT_SHARE = 0.2  # of questions, which are asked of every article but their own
# The reader is less reliable away from Wikipedia, so search counts for more than it does there.
SEARCH_EMPHASIS = 1.75  # chosen on the tuning folders; held-out articles score the same with it


def candidates(collection: Collection, example: Example) -> Iterator[tuple[float, ...]]:
    """Yield the evidence for each passage's best answer, in Scoring's order, and then its F1."""
    for hit in collection.search(example.question, N_READ):
        for answer in collection.reader.ask(example.question, hit.passage.text, min_score=0):
            overlap = f1(answer.answer, [reference.text for reference in example.references])
            yield log_odds(answer.score), hit.margin, hit.coverage, 1, overlap


def fit(evidence: np.ndarray, targets: np.ndarray, offsets: np.ndarray | int = 0) -> np.ndarray:
    """Return the weights of a logistic regression, by Newton's method with a slight ridge."""
    weights, ridge = np.zeros(evidence.shape[1]), 0.1 * np.eye(evidence.shape[1])
    for _ in range(30):
        scores = 1 / (1 + np.exp(-evidence @ weights - offsets))
        curvature = (evidence.T * scores * (1 - scores)) @ evidence + ridge
        weights -= np.linalg.solve(curvature, evidence.T @ (scores - targets) + ridge @ weights)
    return weights


def main(
    squad: Path, model: Path | None = None, questions: int = 3000, out: Path = WEIGHTS
) -> None:
    """Fit on the articles of SQUAD's training set that the reader's training holds out."""
    examples = hold_out(read_dataset(squad).examples)[1]
    generator, reader = random.Random(0), Reader.load(model)
    rows: list[tuple[float, ...]] = []
    with TemporaryDirectory() as temporary:
        os.environ["HOLOQA_CACHE"] = temporary
        files = write_articles(examples, Path(temporary, "articles"))
        whole = Collection.open(files.values(), reader=reader)
        without = {
            title: Collection.open({*files.values()} - {file}, reader=reader)
            for title, file in files.items()
        }
        for example in track(generator.sample(examples, min(questions, len(examples))), "Asking"):
            is_absent = generator.random() < ABSENT_SHARE
            rows += candidates(without[example.title] if is_absent else whole, example)
    table = np.array(rows)
    evidence, targets = table[:, :-1], table[:, -1]
    weights = fit(evidence, targets) * [1, SEARCH_EMPHASIS, SEARCH_EMPHASIS, 0]
    weights[-1:] = fit(evidence[:, -1:], targets, evidence @ weights)
    scoring = Scoring(*weights.round(3).tolist())
    out.write_text(json.dumps(asdict(scoring), indent=2) + "\n")
    print(f"{scoring}, from {len(rows):,} answers in {len(files)} articles")


if __name__ == "__main__":
    typer.run(main)
