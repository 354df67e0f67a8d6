"""Read what commands are given."""

import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from holoqa.cli.output import printable
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_FILE_BYTES

if TYPE_CHECKING:
    from holoqa.datasets.examples import Example

_N_SHOWN = 5


def text_or_stdin(text: str) -> str:
    """Return ``text``, or standard input if it is ``-``."""
    if text != "-":
        return text
    from holoqa.decoding import decode

    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise HoloQAError(f"standard input is past the limit of {MAX_FILE_BYTES:,} bytes")
    return decode(content)


def labelled_examples(path: Path) -> list[Example]:
    """Read questions with answers, and say what was repaired or left out."""
    from holoqa.datasets.files import read_dataset

    dataset = read_dataset(path)
    if not dataset.labelled:
        raise HoloQAError(f"{path} gives no answers to its questions")
    if not dataset.examples:
        first = dataset.rejected[0]
        raise HoloQAError(f"{path} has no usable question; {first.id}: {first.reason}")
    if dataset.n_repaired:
        warn(f"{path}: repaired the offsets of {dataset.n_repaired:,} question(s)")
    report_left_out(path, len(dataset.rejected), [*map(str, dataset.rejected), *dataset.warnings])
    return dataset.examples


def report_left_out(path: Path, n_left_out: int, notes: Iterable[str]) -> None:
    """Count the questions left out, and show the first reasons and warnings."""
    if n_left_out:
        warn(f"{path}: left out {n_left_out:,} question(s)")
    remaining = iter(notes)
    for note in islice(remaining, _N_SHOWN):
        warn(f"  {note}")
    if n_more := sum(1 for _ in remaining):
        warn(f"  and {n_more:,} more, which `holoqa check` lists")


def warn(message: str) -> None:
    """Print one line on standard error."""
    print(printable(message), file=sys.stderr)
