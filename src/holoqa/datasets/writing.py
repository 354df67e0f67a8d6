"""Write a file of questions."""

import json
from collections.abc import Iterable
from pathlib import Path

from holoqa.datasets.examples import Example
from holoqa.storage import replacing


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    """Write ``examples`` as JSON Lines."""
    with replacing(path) as temporary, temporary.open("w") as file:
        for example in examples:
            row = {name: getattr(example, name) for name in ("id", "title", "question", "context")}
            answers = [{"text": one.text, "answer_start": one.start} for one in example.references]
            print(json.dumps(row | {"answers": answers}), file=file)
