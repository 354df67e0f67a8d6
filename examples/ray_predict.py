"""Answer JSON Lines of questions on a Ray cluster: ``python ray_predict.py QUESTIONS OUT``."""

import sys
from typing import Any

import ray

from holoqa import Reader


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
    rows = ray.data.read_json(questions, lines=True)
    answered = rows.map_batches(Answerer, fn_constructor_args=[Reader.load()], batch_size=256)
    answered.write_json(out)
