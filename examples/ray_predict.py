"""Answer JSON Lines of questions on a Ray cluster: ``python ray_predict.py QUESTIONS OUT``."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import ray

from holoqa import Reader


def parse(file: dict[str, Any]) -> Iterator[dict[str, str]]:
    """Yield a file's rows. Ray's ``read_json`` would make the id "007" a number."""
    for line in filter(bytes.strip, file["bytes"].splitlines()):
        row = json.loads(line)
        yield {"id": str(row["id"]), "question": row["question"], "context": row["context"]}


class Answerer:
    """Adds a prediction and its score to rows that have ``question`` and ``context``."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader  # only its folder's name was sent; this worker has loaded it

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        found = self.reader.ask_many(zip(batch["question"], batch["context"], strict=True))
        return batch | {
            "prediction": [answers[0].answer if answers else "" for answers in found],
            "prediction_score": [answers[0].score if answers else 0.0 for answers in found],
        }


if __name__ == "__main__":
    questions, out = sys.argv[1:]
    rows = ray.data.read_binary_files(questions).flat_map(parse)
    answered = rows.map_batches(Answerer, fn_constructor_args=[Reader.load()], batch_size=256)
    answered.write_json(out)
