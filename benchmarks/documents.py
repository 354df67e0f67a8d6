"""Score folders of real documents on their own questions, by folder and by kind of question."""

import json
import os
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import typer
from scores import calibration_error

from holoqa import Collection, Reader
from holoqa.datasets.examples import Question
from holoqa.datasets.files import read_questions
from holoqa.datasets.metrics import f1
from holoqa.evaluation import RECALL_DEPTH, RIGHT_F1, CollectionScores, Result, holds_answer, judge
from holoqa.reading.layout import Layout

COLUMNS = {
    "f1": "F1",
    "right": "Right",
    "wrong": "Wrong",
    "refused": "Refused",
    "unanswerable_answered": "Unanswerable, answered",
    "recall": "Recall at 10",
}


def print_table(heading: str, groups: dict[str, list[Result]]) -> None:
    """Print a row of percentages for each group."""
    print(f"\n| {heading} | Questions | {' | '.join(COLUMNS.values())} |")
    print("| --- " * (len(COLUMNS) + 2) + "|")
    for name, results in groups.items():
        scores = CollectionScores.of(results)
        figures = (getattr(scores, column) for column in COLUMNS)
        cells = ("" if figure is None else f"{figure:.1f}" for figure in figures)
        print(f"| {name} | {scores.total} | {' | '.join(cells)} |")


def best_score(collection: Collection, question: Question) -> float:
    """Return the best answer's score, however low."""
    return max((answer.score for answer in collection.ask(question.text, min_score=0)), default=0)


def race(
    collection: Collection, questions: list[Question], n_threads: int
) -> dict[str, list[tuple[Result, float, float]]]:
    """Return each system's result, score and seconds for each question, on the same passages."""
    from peer import Stack

    passages = [one for source in collection.sources for one in collection.passages(source)]
    stack = Stack([Layout.of(passage).text for passage in passages], n_threads)
    ours, theirs = [], []
    for question in questions:
        began = time.perf_counter()
        score = best_score(collection, question)
        seconds = time.perf_counter() - began
        ours.append((judge(collection, question), score, seconds))
    for question in questions:
        began = time.perf_counter()
        answer, score, ranked = stack.ask(question.text)
        seconds = time.perf_counter() - began
        retrieved = any(holds_answer(passages[at], question) for at in ranked[:RECALL_DEPTH])
        theirs.append((Result(question, answer, True, retrieved), score, seconds))
    return {"holoqa": ours, f"Stack, {n_threads} thread(s)": theirs}


def print_race(outcomes: dict[str, list[tuple[Result, float, float]]]) -> None:
    """Compare the systems, each with the threshold that refuses 80% of unanswerable questions."""
    groups = {}
    for name, rows in outcomes.items():
        threshold = np.quantile([score for one, score, _ in rows if not one.question.answers], 0.8)
        label = f"{name}, {1000 * np.mean([seconds for *_, seconds in rows]):.1f} ms"
        groups[label] = [replace(one, answered=score > threshold) for one, score, _ in rows]
    print_table("System", groups)


def main(
    folders: Path, model: str | None = None, misses: bool = False, with_peer: bool = False
) -> None:
    """Ask each FOLDERS/NAME/docs the questions in FOLDERS/NAME/questions.jsonl."""
    reader, files = Reader.load(model), sorted(folders.glob("*/questions.jsonl"))
    by_folder: dict[str, list[Result]] = {}
    by_kind: dict[str, list[Result]] = defaultdict(list)
    scores: list[float] = []
    with TemporaryDirectory() as cache, patch.dict(os.environ, HOLOQA_CACHE=cache):
        for file in files:
            collection = Collection.open(file.with_name("docs"), reader=reader)
            results = [judge(collection, question) for question in read_questions(file)]
            by_folder[file.parent.name] = results
            scores += (best_score(collection, one.question) for one in results)
            for line, result in zip(file.read_bytes().splitlines(), results, strict=True):
                by_kind[json.loads(line)["kind"]].append(result)
    everything = [result for results in by_folder.values() for result in results]
    for result in everything if misses else ():
        given = result.answer if result.answered else ""
        if f1(given, result.question.answers) < RIGHT_F1:
            print(result)
    print_table("Folder", by_folder | {"all": everything})
    print_table("Kind", dict(sorted(by_kind.items())))
    is_right = [f1(one.answer, one.question.answers) >= RIGHT_F1 for one in everything]
    is_right = np.array(is_right) & [bool(one.question.answers) for one in everything]
    print(f"\nCalibration error: {calibration_error(np.array(scores), is_right):.3f}")
    if with_peer:
        outcomes = defaultdict(list)
        for file in files:
            collection = Collection.open(file.with_name("docs"), reader=reader)  # nothing tagged
            raced = race(collection, read_questions(file), os.process_cpu_count() or 1)
            for name, rows in raced.items():
                outcomes[name] += rows
        print_race(outcomes)


if __name__ == "__main__":
    typer.run(main)
