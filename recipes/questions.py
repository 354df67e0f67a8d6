"""The questions that the bundled reader learns from."""

import random
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from holoqa.datasets.examples import Example, Parts, hold_out
from holoqa.datasets.files import read_dataset
from holoqa.text.sentences import sentence_spans


def choose_questions(squad: Path, squad_dev: Path, natural_questions: Path) -> Parts:
    """Return (training, validation). Only dev's titles are read, to keep its articles out."""
    examples, validation = hold_out(read_dataset(squad).examples)
    reserved = set(map(_article, validation + read_dataset(squad_dev).examples))
    extra = read_dataset(natural_questions).examples
    return examples + [one for one in extra if _article(one) not in reserved], validation


def on_unrelated_sentences(examples: list[Example]) -> list[Example]:
    """Ask every third question of one sentence from another article."""
    generator, asked = random.Random(0), []
    for one in examples[::3]:
        context = generator.choice(
            [other for other in examples if other.title != one.title]
        ).context
        sentence = context[slice(*generator.choice(sentence_spans(context)))]
        asked.append(replace(one, id=f"{one.id}-unrelated", context=sentence, references=()))
    return asked


def _article(example: Example) -> str:
    return unquote(example.title).replace("_", " ").casefold()
