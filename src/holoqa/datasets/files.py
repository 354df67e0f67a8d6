"""Read a file of questions."""

import gzip
import json
from pathlib import Path

from holoqa.datasets.examples import Dataset, Example, Reference


def read_dataset(path: str | Path) -> Dataset:
    """Read a gzipped SQuAD file."""
    examples = [
        Example(
            str(qa["id"]),
            qa["question"],
            paragraph["context"],
            tuple(Reference(answer["text"], answer["answer_start"]) for answer in qa["answers"]),
            article.get("title", ""),
        )
        for article in json.loads(gzip.decompress(Path(path).read_bytes()))["data"]
        for paragraph in article["paragraphs"]
        for qa in paragraph["qas"]
    ]
    return Dataset(examples, 0, [])
