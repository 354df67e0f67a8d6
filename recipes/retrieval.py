"""Fit the weights that combine the search's score with a reader's, and a collection's threshold."""

import json
import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from holoqa import Reader
from holoqa.datasets.examples import Question, hold_out
from holoqa.datasets.files import read_dataset, read_questions, write_articles
from holoqa.datasets.metrics import f1
from holoqa.documents.collection import N_READ, Collection, as_question
from holoqa.documents.scoring import WEIGHTS, Scoring, log_odds
from holoqa.reading.candidates import Candidate
from holoqa.reading.layout import Layout
from holoqa.reading.reader import map_in_threads

ABSENT_SHARE = 0.2  # of questions, which are asked of every article but their own
# A skimmer is less reliable away from Wikipedia, so search counts for more than it does there.
SEARCH_EMPHASIS = 1.75  # chosen on the tuning folders; held-out articles score the same with it
REFUSED_SHARE = 0.82  # of the folders' unanswerable questions

type Asked = tuple[Collection, Question]


def evidence(asked: Asked) -> np.ndarray:
    """Return the evidence for each passage's best answer, in Scoring's order, and then its F1."""
    (collection, question), rows = asked, []
    reader = collection.reader
    meant = reader.annotate(as_question(question.text))
    for hit in collection.search(question.text, N_READ):
        if answer := next(
            reader.rank(meant, [Candidate(Layout.of(hit.passage), reader.annotate)]), None
        ):
            overlap = f1(answer.answer, question.answers) if question.answers else 0
            rows.append((log_odds(answer.score), hit.margin, hit.coverage, 1, overlap))
    return np.reshape(rows, (-1, 5))


def fit(table: np.ndarray, offsets: np.ndarray | int = 0) -> np.ndarray:
    """Return a logistic regression of the last column on the others, with a slight ridge."""
    inputs, targets = table[:, :-1], table[:, -1]
    weights, ridge = np.zeros(inputs.shape[1]), 0.1 * np.eye(inputs.shape[1])
    for _ in range(30):
        scores = 1 / (1 + np.exp(-inputs @ weights - offsets))
        curvature = (inputs.T * scores * (1 - scores)) @ inputs + ridge
        weights -= np.linalg.solve(curvature, inputs.T @ (scores - targets) + ridge @ weights)
    return weights


def on_articles(squad: Path, reader: Reader, count: int, folder: Path) -> Iterator[Asked]:
    """Ask questions of the articles that training holds out, written into ``folder``."""
    examples, generator = hold_out(read_dataset(squad).examples)[1], random.Random(0)
    files = write_articles(examples, folder)
    whole = Collection.open(files.values(), reader=reader)
    without = {
        title: Collection.open({*files.values()} - {file}, reader=reader)
        for title, file in files.items()
    }
    for one in generator.sample(examples, min(count, len(examples))):
        question = Question(one.question, tuple(answer.text for answer in one.references))
        yield without[one.title] if generator.random() < ABSENT_SHARE else whole, question


def on_folders(folders: Path, reader: Reader) -> Iterator[Asked]:
    """Ask each NAME/docs the questions in NAME/questions.jsonl."""
    for file in sorted(folders.glob("*/questions.jsonl")):
        collection = Collection.open(file.with_name("docs"), reader=reader)
        yield from ((collection, question) for question in read_questions(file))


def threshold(weights: np.ndarray, unanswerable: Sequence[np.ndarray]) -> float:
    """Return the score below which ``REFUSED_SHARE`` of these questions' best answers fall."""
    best = [(rows[:, :-1] @ weights).max(initial=-30) for rows in unanswerable]
    return round(float(1 / (1 + np.exp(-np.quantile(best, REFUSED_SHARE)))), 2)


def main(squad: Path, folders: Path, model: str = "bundled", out: Path = WEIGHTS) -> None:
    """Fit for MODEL, with a verifier or without, on SQUAD's training set and on FOLDERS."""
    reader = Reader.load(model)
    with TemporaryDirectory() as temporary:
        os.environ["HOLOQA_CACHE"] = temporary
        real = list(on_folders(folders, reader))
        count = len(real) if reader.model.verifier else 3000
        articles = list(on_articles(squad, reader, count, Path(temporary, "articles")))
        of_articles, of_folders = ([*map_in_threads(evidence, some)] for some in (articles, real))
    if reader.model.verifier:
        weights = fit(np.concatenate(of_articles + of_folders))
    else:
        table = np.concatenate(of_articles)
        weights = fit(table) * [1, SEARCH_EMPHASIS, SEARCH_EMPHASIS, 0]
        weights[-1:] = fit(table[:, -2:], table[:, :-1] @ weights)
    pairs = zip(of_folders, real, strict=True)
    unanswerable = [rows for rows, (_, question) in pairs if not question.answers]
    scoring = Scoring(*weights.round(3).tolist(), threshold(weights, unanswerable))
    stage = "verified" if reader.model.verifier else "skimmed"
    out.write_text(
        json.dumps(json.loads(WEIGHTS.read_text()) | {stage: asdict(scoring)}, indent=2) + "\n"
    )
    print(scoring)


if __name__ == "__main__":
    typer.run(main)
