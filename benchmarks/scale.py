"""Time indexing and warm questions as a corpus grows, beside one int8 tinyroberta call."""

import json
import multiprocessing
import os
import random
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.datasets.metrics import score
from holoqa.documents.collection import Collection
from holoqa.text.passages import MAX_CHARACTERS
from holoqa.text.sentences import sentence_spans

SIZES = [100, 10_000, 1_000_000]
N_SENTENCES = 4  # about a hundred words, the usual length in passage retrieval


@dataclass(frozen=True)
class Measures:
    """What one process did with one corpus."""

    n_passages: int
    indexing_seconds: float
    reopening_seconds: float
    question_seconds: list[float]
    answers: list[str]
    peak_bytes: int


def filler(paragraphs: Sequence[str]) -> Iterator[str]:
    """Yield passages of real sentences, so that every word is as frequent as in ``paragraphs``.

    Each ends in a name of its own, since a real corpus's vocabulary never stops growing.
    """
    sentences = [text[start:end] for text in paragraphs for start, end in sentence_spans(text)]
    sentences = [" ".join(one.split()) for one in sentences if len(one) < MAX_CHARACTERS / 5]
    generator = random.Random(0)
    while True:
        name = "".join(generator.choices("abcdefghiklmnoprstu", k=7)).title()
        yield f"{' '.join(generator.choices(sentences, k=N_SENTENCES))} See {name}."


def write_corpus(folder: Path, passages: Iterator[str], per_file: int) -> None:
    """Write one JSON Lines file, or text files of ``per_file`` passages."""
    folder.mkdir()
    if not per_file:
        with (folder / "corpus.jsonl").open("w") as file:
            for number, text in enumerate(passages):
                print(json.dumps({"id": number, "text": text}), file=file)
    for number, batch in enumerate(iter(lambda: list(islice(passages, per_file)), [])):
        (folder / f"{number}.txt").write_bytes("\n\n".join(batch).encode())


def measure(folder: Path, questions: Sequence[str]) -> Measures:
    """Run in a new process, so that the peak memory is this corpus's alone."""
    os.environ["HOLOQA_CACHE"] = str(folder.with_name("cache"))
    began = time.perf_counter()
    reader = Collection.open(folder).reader
    indexed = time.perf_counter()
    collection = Collection.open(folder, reader=reader)
    reopened = time.perf_counter()
    collection.ask("What is a question to warm up with?")
    seconds, answers = [], []
    for question in questions:
        asked = time.perf_counter()
        answers.append("".join(answer.answer for answer in collection.ask(question, min_score=0)))
        seconds.append(time.perf_counter() - asked)
    # Unlike getrusage's figure, Linux's VmHWM is not inherited from the parent process.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Measures(
        len(collection), indexed - began, reopened - indexed, seconds, answers, int(kilobytes) << 10
    )


def peer_seconds(examples: Sequence[Example]) -> dict[str, list[float]]:
    """Time tinyroberta on each question's own passage."""
    from latency import Ask, race  # imported here, to stay out of the measured processes
    from peer import TinyRoberta

    counts = sorted({1, os.process_cpu_count() or 1})
    peers: dict[str, Ask] = {
        f"tinyroberta int8, {count} thread(s)": TinyRoberta(count).ask for count in counts
    }
    return {name: [took for took, _ in result] for name, result in race(peers, examples).items()}


def milliseconds(seconds: Sequence[float]) -> str:
    """Return the table cells for the mean, the median and the 99th percentile."""
    figures = np.mean(seconds), *np.percentile(seconds, [50, 99])
    return " | ".join(f"{1000 * figure:.2f}" for figure in figures)


def main(
    text: Path,
    data: Path,
    size: Annotated[list[int], typer.Option(help="Passages; may be repeated.")] = SIZES,
    per_file: Annotated[int, typer.Option(help="Passages in each text file, not JSON.")] = 0,
    questions: int = 100,
) -> None:
    """Hide the passages of some of DATA's questions among filler made from TEXT's, and ask them."""
    paragraphs = list(dict.fromkeys(one.context for one in read_dataset(text).examples))
    examples = [one for one in read_dataset(data).examples if len(one.context) <= MAX_CHARACTERS]
    random.Random(0).shuffle(examples)
    sample = list({one.context: one for one in examples}.values())[: min(questions, *size)]

    print("| Passages | Indexing s | Reopening s | Peak MB | F1 | Mean ms | Median ms | 99th ms |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for count in size:
        passages = chain((one.context for one in sample), filler(paragraphs))
        spawn = multiprocessing.get_context("spawn")
        with TemporaryDirectory() as temporary, ProcessPoolExecutor(1, spawn) as pool:
            folder = Path(temporary, "documents")
            write_corpus(folder, islice(passages, count), per_file)
            result = pool.submit(measure, folder, [one.question for one in sample]).result()
        f1 = score(sample, dict(zip((one.id for one in sample), result.answers, strict=True))).f1
        print(
            f"| {result.n_passages:,} | {result.indexing_seconds:.2f} "
            f"| {result.reopening_seconds:.2f} | {result.peak_bytes / 1e6:.0f} | {f1:.1f} "
            f"| {milliseconds(result.question_seconds)} |",
            flush=True,
        )
    for name, seconds in peer_seconds(sample).items():
        print(f"| {name}, one passage | | | | | {milliseconds(seconds)} |")


if __name__ == "__main__":
    typer.run(main)
