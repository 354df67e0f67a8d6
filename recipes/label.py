"""Label a training set's passages and questions with spaCy, for the built-in tagger to learn."""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import typer

from holoqa.datasets.files import read_dataset
from holoqa.text.annotators import SpacyAnnotator
from holoqa.text.tokeniser import tokenise


def label(pipeline: str, texts: list[str]) -> list[list[list[int]]]:
    """Give each built-in token the labels of the spaCy token that it starts in."""
    return [
        theirs.tags[np.searchsorted(theirs.starts, tokenise(text)[1], "right") - 1, :3].tolist()
        for text, theirs in zip(texts, SpacyAnnotator(pipeline).annotate(texts), strict=True)
    ]


def main(data: Path, pipeline: str, out: Path, processes: int = 2) -> None:
    examples = read_dataset(data).examples
    titles = {text: one.title for one in examples for text in (one.context, one.question)}
    shares = [list(titles)[first::processes] for first in range(processes)]
    with ProcessPoolExecutor(processes) as pool:
        rows = [
            {"title": titles[text], "text": text, "tags": tags}
            for share, tagged in zip(
                shares, pool.map(partial(label, pipeline), shares), strict=True
            )
            for text, tags in zip(share, tagged, strict=True)
        ]
    teacher = SpacyAnnotator(pipeline)
    labels = {slot: teacher.labels[slot] for slot in ("pos", "ent", "dep")}
    out.write_text(json.dumps({"teacher": teacher.identity, "labels": labels, "rows": rows}))


if __name__ == "__main__":
    typer.run(main)
