"""The questions that the bundled reader learns from."""

from pathlib import Path
from urllib.parse import unquote

from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.datasets.holdout import Parts, hold_out


def choose_questions(squad: Path, squad_dev: Path, natural_questions: Path) -> Parts:
    """Return (training, validation). Only dev's titles are read, to keep its articles out."""
    examples, validation = hold_out(read_dataset(squad).examples)
    reserved = set(map(_article, validation + read_dataset(squad_dev).examples))
    extra = read_dataset(natural_questions).examples
    return examples + [one for one in extra if _article(one) not in reserved], validation


def _article(example: Example) -> str:
    return unquote(example.title).replace("_", " ").casefold()
