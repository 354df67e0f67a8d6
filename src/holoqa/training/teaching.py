"""What a larger model made of the training questions, stored for a reader to imitate."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holoqa.arrays import Ints
from holoqa.errors import HoloQAError
from holoqa.reading.batch import Batch
from holoqa.training.prepared import Prepared

STATE_SCALE = 24
"""States have unit variance, and are stored as int8 after being multiplied by this."""
_NEVER = -1e4  # the logit of padding


@dataclass(frozen=True)
class Targets:
    """A teacher's output for the rows of a batch that it has seen, as arrays or tensors.

    :param rows: ``(n_rows,)``
    :param logits: For each passage token as a start and as an end, ``(n_rows, 2, length)``.
    :param question: Its states, ``(n_rows, length, n_layers, n_components)``.
    :param passage: Likewise.
    """

    rows: Any
    logits: Any
    question: Any
    passage: Any


class Teaching:
    """A teacher's output for each example of ``data``: its question's tokens, then its context's.

    :param folder: Holds ``logits.npy``, ``(n_tokens, 2)``, and ``states.npy``,
        ``(n_tokens, n_layers, n_components)``.
    """

    def __init__(self, folder: Path, data: Prepared) -> None:
        lengths = np.diff(data.bounds)[np.c_[data.questions[:, 0], data.passages]]
        self._bounds = np.r_[0, lengths.cumsum()]
        try:
            # Mapped, the arrays are shared by all processes, and may be larger than memory.
            self._logits, self._states = (
                np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                for name in ("logits", "states")
            )
        except (OSError, ValueError) as error:
            raise HoloQAError(f"{folder} does not hold a teacher's output: {error}") from error
        if not len(self._logits) == len(self._states) == self._bounds[-1]:
            raise HoloQAError(f"{folder} holds a teacher's output for other questions or tokens")
        self.n_components = self._states.shape[2]

    def targets(self, batch: Batch, examples: Ints, lows: Ints, highs: Ints) -> Targets:
        """Return what ``batch`` should give.

        :param examples: Each row's example, or a negative number if its passage is another's.
        :param lows: Where in its context each row's passage begins.
        :param highs: Where it ends.
        """
        rows = np.flatnonzero(examples >= 0)
        question, passage = (
            np.zeros((len(rows), side.words.shape[1], *self._states.shape[1:]), np.int8)
            for side in (batch.question, batch.passage)
        )
        logits = np.full((len(rows), 2, passage.shape[1]), _NEVER, np.float32)
        for slot, row in enumerate(rows):
            first, middle = self._bounds[2 * examples[row] :][:2]
            asked = self._states[first:middle][: question.shape[1]]  # a casual one lacks its "?"
            read, length = slice(middle + lows[row], middle + highs[row]), highs[row] - lows[row]
            question[slot, : len(asked)] = asked
            passage[slot, :length] = self._states[read]
            logits[slot, :, :length] = self._logits[read].T
        return Targets(rows, logits, question, passage)
