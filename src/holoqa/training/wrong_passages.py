"""Find passages that look as if they answer a question, and do not."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from holoqa.arrays import Ints
from holoqa.datasets.examples import Example
from holoqa.documents.bm25 import MemoryIndex
from holoqa.progress import track

N_NEIGHBOURS, N_NEAR_MISSES, N_STRANGERS = 3, 4, 1
STRANGER = N_NEIGHBOURS + N_NEAR_MISSES  # its column
NONE = -1
_POOL = 20_000  # questions whose passages are searched together, which keeps the time linear


def find_wrong_passages(examples: Sequence[Example], passages: dict[str, int]) -> Ints:
    """Return passages for each question, ``(n_questions, 8)``, with ``NONE`` where too few exist.

    Three come from the same document, four are BM25's near misses, and one is from anywhere.

    :param passages: Each context's index.
    """
    lowered = [passage.lower() for passage in passages]
    in_document, asked_of = defaultdict(set), defaultdict(set)
    for example in examples:
        in_document[example.title].add(passages[example.context])
        asked_of[example.question].add(passages[example.context])
    neighbours = {title: sorted(members) for title, members in in_document.items()}
    generator = random.Random(0)

    def keep_wrong(example: Example, candidates: Iterable[int], count: int) -> list[int]:
        answers = [reference.text.lower() for reference in example.references]
        wrong = (
            candidate
            for candidate in candidates
            if candidate not in asked_of[example.question]
            and not any(answer in lowered[candidate] for answer in answers)
        )
        return [*islice(wrong, count), *[NONE] * count][:count]

    found = np.full((len(examples), N_NEIGHBOURS + N_NEAR_MISSES + N_STRANGERS), NONE)
    for row, example in enumerate(track(examples, "Finding wrong passages")):
        if row % _POOL == 0:
            pool = list(dict.fromkeys(passages[one.context] for one in examples[row : row + _POOL]))
            index = MemoryIndex(lowered[passage] for passage in pool)
        if example.references:  # another passage might answer an unanswerable question
            near = (pool[hit] for hit in index.search(example.question, 2 * N_NEAR_MISSES))
            same = neighbours[example.title]
            found[row] = (
                keep_wrong(example, generator.sample(same, min(len(same), 8)), N_NEIGHBOURS)
                + keep_wrong(example, near, N_NEAR_MISSES)
                + keep_wrong(example, generator.choices(range(len(passages)), k=4), N_STRANGERS)
            )
    return found
