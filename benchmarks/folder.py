"""Ask a folder of articles questions without their passage, beside BM25 and int8 tinyroberta."""

import os
import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import typer
from latency import Ask, race
from peer import TinyRoberta

from holoqa import Reader
from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset, write_articles
from holoqa.datasets.metrics import score
from holoqa.documents.bm25 import MemoryIndex
from holoqa.documents.collection import Collection


def holoqa(folder: Path, reader: Reader, min_score: float | None) -> Ask:
    """Ask a collection of its own, so that no contestant finds passages tagged by another."""
    collection = Collection.open(folder, reader=reader)
    return lambda question, _: "".join(
        answer.answer for answer in collection.ask(question, min_score=min_score)
    )


def peer(index: MemoryIndex, paragraphs: Sequence[str], bert: TinyRoberta) -> Ask:
    """Read the first hit."""
    return lambda question, _: "".join(
        bert.ask(question, paragraphs[hit]) for hit in index.search(question, 1)
    )


def recall(examples: Sequence[Example], found: Sequence[Sequence[str]]) -> float:
    """Return how often the passages found hold an answer, where it stands in its own paragraph."""

    def holds_answer(example: Example, passage: str) -> bool:
        if example.context.strip() in passage:
            return True
        start = example.context.find(passage[:100])
        return start >= 0 and any(
            start <= one.start <= start + len(passage) - len(one.text) for one in example.references
        )

    pairs = zip(examples, found, strict=True)
    return 100 * np.mean([any(holds_answer(one, text) for text in texts) for one, texts in pairs])


def main(
    data: Path, questions: int | None = None, model: str | None = None, with_peer: bool = True
) -> None:
    """Write each of DATA's articles as a file, and ask its questions, or a sample of them."""
    examples = read_dataset(data).examples
    sample = random.Random(0).sample(examples, min(questions or len(examples), len(examples)))
    reader = Reader.load(model)
    paragraphs = list(dict.fromkeys(example.context for example in examples))
    index = MemoryIndex(paragraphs)
    n_threads = sorted({1, os.process_cpu_count() or 1}) if with_peer else []
    peers = {
        f"BM25 and tinyroberta int8, {count} thread(s)": peer(index, paragraphs, TinyRoberta(count))
        for count in n_threads
    }
    with TemporaryDirectory() as temporary, patch.dict(os.environ, HOLOQA_CACHE=temporary):
        folder = Path(temporary, "articles")
        write_articles(examples, folder)
        contestants = {
            "holoqa": holoqa(folder, reader, None),
            "holoqa, always answering": holoqa(folder, reader, 0),
        }
        results = race(contestants | peers, sample)
        search = Collection.open(folder, reader=reader).search
        ours = [[hit.passage.text for hit in search(one.question)[:5]] for one in sample]
    theirs = [[paragraphs[hit] for hit in index.search(one.question, 5)] for one in sample]

    print(f"| {len(sample):,} questions | F1 | Answered | Recall at 5 | Mean ms | Median ms |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, result in results.items():
        seconds, answers = zip(*result, strict=True)
        f1 = score(sample, {one.id: answer for one, answer in zip(sample, answers, strict=True)}).f1
        print(
            f"| {name} | {f1:.1f} | {np.mean(list(map(bool, answers))):.1%} "
            f"| {recall(sample, theirs if name in peers else ours):.1f}% "
            f"| {1000 * np.mean(seconds):.2f} | {1000 * np.median(seconds):.2f} |"
        )


if __name__ == "__main__":
    typer.run(main)
