"""Score folders of real documents on their own questions, by folder and by kind of question."""

import json
import os
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import typer

from holoqa import Collection, Reader
from holoqa.datasets.files import read_questions
from holoqa.datasets.metrics import f1
from holoqa.evaluation import RIGHT_F1, CollectionScores, Result, judge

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


def main(folders: Path, model: Path | None = None, misses: bool = False) -> None:
    """Ask each FOLDERS/NAME/docs the questions in FOLDERS/NAME/questions.jsonl."""
    reader = Reader.load(model)
    by_folder: dict[str, list[Result]] = {}
    by_kind: dict[str, list[Result]] = defaultdict(list)
    with TemporaryDirectory() as cache, patch.dict(os.environ, HOLOQA_CACHE=cache):
        for file in sorted(folders.glob("*/questions.jsonl")):
            collection = Collection.open(file.with_name("docs"), reader=reader)
            results = [judge(collection, question) for question in read_questions(file)]
            by_folder[file.parent.name] = results
            for line, result in zip(file.read_bytes().splitlines(), results, strict=True):
                by_kind[json.loads(line)["kind"]].append(result)
    everything = [result for results in by_folder.values() for result in results]
    for result in everything if misses else ():
        given = result.answer if result.answered else ""
        if f1(given, result.question.answers) < RIGHT_F1:
            print(result)
    print_table("Folder", by_folder | {"all": everything})
    print_table("Kind", dict(sorted(by_kind.items())))


if __name__ == "__main__":
    typer.run(main)
