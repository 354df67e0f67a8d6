"""Check a whole file of questions before any is asked, without holding it in memory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

from holoqa.datasets.examples import Example, Rejection
from holoqa.datasets.files import stream_outcomes
from holoqa.errors import HoloQAError


class Spool:
    """The questions of a file that can be asked, without their answers, in temporary files.

    The file is read once, so it may be a pipe.
    """

    def __init__(self, path: Path, questions: IO[str], notes: IO[str]) -> None:
        self._questions, self._notes = questions, notes
        self._length = self.n_rejected = 0
        is_labelled, has_unanswerable, context = False, False, None
        for outcome in stream_outcomes(path):
            is_labelled |= outcome.labelled
            if one := outcome.example:
                has_unanswerable |= outcome.labelled and not (outcome.problem or one.references)
                _put(questions, [one.id, one.question, one.context != context and one.context])
                self._length, context = self._length + 1, one.context
            else:
                _put(notes, str(Rejection(outcome.id, outcome.problem)))
                self.n_rejected += 1
            for warning in outcome.warnings:
                _put(notes, warning)
        self.all_have_answers = is_labelled and not has_unanswerable

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Example]:
        context = ""
        for key, question, new_context in _values(self._questions):
            context = new_context or context
            yield Example(key, question, context, ())

    def notes(self) -> Iterator[str]:
        """Yield each rejection and warning."""
        return _values(self._notes)


@contextmanager
def spooled(path: Path) -> Iterator[Spool]:
    """Read and check ``path``, and delete the temporary files afterwards."""
    try:
        with TemporaryFile("w+") as questions, TemporaryFile("w+") as notes:
            yield Spool(path, questions, notes)
    except OSError as error:  # reading and writing the user's files raise errors of their own
        raise HoloQAError(
            f"cannot keep the questions in {gettempdir()}: {error.strerror}"
        ) from error


def _put(file: IO[str], value: object) -> None:
    print(json.dumps(value), file=file)


def _values(file: IO[str]) -> Iterator[Any]:
    file.seek(0)
    return map(json.loads, file)
