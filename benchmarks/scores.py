"""Measure whether a reader's scores can be trusted, and what casual typing costs."""

import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from holoqa import Reader
from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset
from holoqa.datasets.metrics import exact_match, f1
from holoqa.text.tokeniser import tokenise
from holoqa.training.data import casual


def calibration_error(scores: np.ndarray, outcomes: np.ndarray) -> float:
    """Return the expected calibration error over ten bins of equal width."""
    bins = np.minimum((10 * scores).astype(int), 9)
    return float(np.abs(np.bincount(bins, scores - outcomes)).sum() / len(scores))


def wrong_passages(examples: list[Example]) -> list[tuple[str, str]]:
    """Pair each question with another passage of its article that lacks its answers."""
    articles: dict[str, dict[str, str]] = defaultdict(dict)
    for example in examples:
        articles[example.title][example.context] = example.context.lower()
    generator, pairs = random.Random(0), []
    for example in examples:
        answers = [reference.text.lower() for reference in example.references]
        others = [
            context
            for context, lowered in articles[example.title].items()
            if not any(answer in lowered for answer in answers)
        ]
        if others:
            pairs.append((example.question, generator.choice(others)))
    return pairs


def mistyped(question: str, generator: random.Random) -> str:
    """Swap two neighbouring letters inside one word."""
    places = [match.start() for match in re.finditer(r"(?<=[a-z])(?=[a-z]{3})", question)]
    at = generator.choice(places or [len(question)])
    return question[:at] + question[at : at + 2][::-1] + question[at + 2 :]


def overlap(question: str, context: str) -> float:
    asked, given = (set(tokenise(text.lower())[0]) for text in (question, context))
    return len(asked & given) / len(asked)


def main(data: Path, model: str | None = None) -> None:
    """Ask each question of DATA on its own passage, on a wrong one, and typed casually."""
    examples, reader = read_dataset(data).examples, Reader.load(model)
    references = [[reference.text for reference in one.references] for one in examples]

    def ask(pairs: list[tuple[str, str]]) -> tuple[list[str], np.ndarray]:
        best = [answers[0] for answers in reader.ask_many(pairs, min_score=0)]
        return [one.answer for one in best], np.array([one.score for one in best])

    own, wrong = [(one.question, one.context) for one in examples], wrong_passages(examples)
    (answers, own_scores), (_, wrong_scores) = ask(own), ask(wrong)
    casual_answers, _ = ask([(casual(question), context) for question, context in own])
    generator = random.Random(0)
    typo_answers, _ = ask([(mistyped(question, generator), context) for question, context in own])
    f1s, exact = (
        np.array(list(map(metric, answers, references, strict=True)))
        for metric in (f1, exact_match)
    )
    scores, is_own = np.r_[own_scores, wrong_scores], np.arange(len(own) + len(wrong)) < len(own)
    threshold = reader.threshold

    figures = {
        "F1": f1s.mean(),
        "F1, lower case and no question mark": np.mean(
            list(map(f1, casual_answers, references, strict=True))
        ),
        "F1, one typo": np.mean(list(map(f1, typo_answers, references, strict=True))),
        "F1, abstaining by default": (f1s * (own_scores >= threshold)).mean(),
        "Abstains on its own passage": (own_scores < threshold).mean(),
        "Abstains on a wrong passage": (wrong_scores < threshold).mean(),
        "AUROC of the score": roc_auc_score(is_own, scores),
        "AUROC of word overlap": roc_auc_score(is_own, [overlap(*pair) for pair in own + wrong]),
    }
    for name, outcomes in {"exact match": exact, "F1": f1s}.items():
        both = np.r_[outcomes, np.zeros(len(wrong))]
        figures[f"Calibration error against {name}, own passages"] = calibration_error(
            own_scores, outcomes
        )
        figures[f"Calibration error against {name}, own and wrong"] = calibration_error(
            scores, both
        )
    for name, value in figures.items():
        print(f"| {name} | {value:.4f} |")


if __name__ == "__main__":
    typer.run(main)
