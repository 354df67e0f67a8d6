"""What a larger model made of the training questions, stored for a reader to imitate."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holoqa.arrays import Ints
from holoqa.errors import HoloQAError
from holoqa.reading.batch import Batch
from holoqa.training.prepared import Prepared

N_LAYERS = 4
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

    :param folder: Holds ``logits.npy``, ``(n_tokens, 2)``; ``states.npy``,
        ``(n_tokens, N_LAYERS, n_components)``; and ``lengths.npy``, ``(n_examples, 2)``.
    """

    def __init__(self, folder: Path, data: Prepared) -> None:
        try:
            # Mapped, the arrays are shared by all processes, and may be larger than memory.
            self._logits, self._states, lengths = (
                np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                for name in ("logits", "states", "lengths")
            )
        except (OSError, ValueError, EOFError) as error:
            raise HoloQAError(f"{folder} lacks a teacher's whole output: {error}") from error
        texts = np.c_[data.questions[:, 0], data.passages]
        if not np.array_equal(lengths, np.diff(data.bounds)[texts]):
            raise HoloQAError(f"{folder} holds a teacher's output for other questions or tokens")
        self._bounds, n_tokens = np.r_[0, lengths.cumsum()], lengths.sum()
        layout = self._logits.shape, self._states.shape[:-1], self._states.dtype
        if layout != ((n_tokens, 2), (n_tokens, N_LAYERS), np.dtype(np.int8)):
            raise HoloQAError(f"{folder} needs 2 logits and {N_LAYERS} int8 states for each token")
        self.n_components = self._states.shape[-1]
        self.checksum = zlib.crc32(np.ascontiguousarray(self._logits).data)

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
