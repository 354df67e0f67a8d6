"""Join a trained verifier to the bundled skimmer, and fit their score on the held-out passages."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from fit import SLOT_SIZES, read_vocabulary
from records import Record, read_records
from safetensors.torch import load_file
from skim import ask, candidate_of
from sklearn.linear_model import LogisticRegression

from holoqa import Reader
from holoqa.datasets.metrics import f1
from holoqa.evaluation import RIGHT_F1
from holoqa.nn.networks import stored_network
from holoqa.nn.transformer import VerifierNetwork
from holoqa.nn.transformer_export import export_verifier
from holoqa.reading.calibration import Calibration, log_odds
from holoqa.reading.candidates import Candidate
from holoqa.reading.config import VerifierConfig
from holoqa.reading.model import CARD, Model
from holoqa.reading.reader import map_in_threads
from holoqa.reading.spans import Reading, Span, spans_in
from holoqa.reading.verifier import Verification, combine
from holoqa.training.calibration import fit_calibration
from holoqa.training.export import save_model

MAX_PER_GROUP = 2500
VOTES = (0, 0.1, 0.2, 0.3, 0.45)
REFUSED_SHARE = 0.1  # of the answerable questions that people wrote


class Trial(NamedTuple):
    """Both stages' output for a question, with its right answer or ""."""

    group: str
    answer: str
    candidate: Candidate
    skimmed: Reading
    verified: Verification

    def best(self, config: VerifierConfig) -> tuple[Span, float]:
        """Return the best span under ``config``, and its F1."""
        reading = combine(self.skimmed, self.verified, config)
        span = next(spans_in(reading, config.calibration, 30))
        tokens, text = self.candidate.context.tokens, self.candidate.layout.text
        given = text[tokens.starts[span.first] : tokens.ends[span.last]]
        return span, f1(given, [self.answer]) if self.answer else 0


def trials(model: Model, records: list[Record]) -> list[Trial]:
    """Ask held-out passages questions of every style, with their negatives."""
    reader, generator, jobs = Reader(model), random.Random(0), []
    for source, pool in groupby(records, lambda record: record.source):
        some = list(pool)
        for place, asked in ask(some, generator).items():
            candidate = candidate_of(some[place])
            for origin, question, chance, spans in asked:
                if abs(chance - 0.5) >= 0.25:  # else the teacher and the question's maker differ
                    start, end, _ = max(spans, key=lambda span: span[2], default=(0, 0, 0))
                    answer = some[place].text[start:end] if chance > 0.5 else ""
                    group = f"{source} {origin}" if origin == "written" else origin
                    jobs.append((group, answer, candidate, question))
    generator.shuffle(jobs)
    counts: Counter[str] = Counter()
    jobs = [job for job in jobs if counts.update([job[0]]) or counts[job[0]] <= MAX_PER_GROUP]

    def read(job: tuple[str, str, Candidate, str]) -> Iterator[Trial]:
        group, answer, candidate, text = job
        question = reader.annotate(text)
        for skimmed in model.skim(question, candidate.context, candidate.segments)[:1]:
            span = next(spans_in(skimmed, model.config.calibration, 30))
            verified = model.verifier.verify(question, candidate, skimmed, span)
            yield Trial(group, answer, candidate, skimmed, verified)

    return [trial for found in map_in_threads(lambda job: [*read(job)], jobs) for trial in found]


def fit_config(tried: list[Trial]) -> VerifierConfig:
    """Choose the skimmer's vote, the weights for answerability, the scores and the threshold."""
    answerable = [trial for trial in tried if trial.answer]
    written = [trial for trial in answerable if trial.group.endswith("written")]
    config = VerifierConfig()
    f1s = {}
    for vote in VOTES:
        f1s[vote] = np.mean([one.best(replace(config, skimmer_vote=vote))[1] for one in written])
        print(f"vote {vote}: {100 * f1s[vote]:.2f} F1")

    evidence = [
        (one.verified.answerable, log_odds(one.skimmed.answerable), one.verified.relevance)
        for one in tried
    ]
    (weights,) = LogisticRegression().fit(evidence, [bool(one.answer) for one in tried]).coef_
    _, skimmer, relevance = (weights / weights[0]).clip(0).round(3).tolist()
    config = replace(
        config,
        skimmer_vote=max(f1s, key=f1s.get),
        skimmer_weight=skimmer,
        relevance_weight=relevance,
    )

    # One reference understates how good an answer is, so the score is the chance that it is right.
    own, overlaps = zip(*(one.best(config) for one in answerable), strict=True)
    wrong = [one.best(config)[0] for one in tried if not one.answer]
    is_right = np.array(overlaps) >= RIGHT_F1
    fitted = fit_calibration(own, is_right, np.zeros(len(own)), wrong, Calibration())
    config = replace(config, calibration=fitted)
    threshold = np.quantile([one.best(config)[0].score for one in written], REFUSED_SHARE)
    return replace(config, calibration=replace(fitted, min_score=round(float(threshold), 2)))


def print_scores(tried: list[Trial], config: VerifierConfig) -> None:
    """Print each group's F1 when always answering, and how much of it is refused."""
    print("| Held out | Answerable | Questions | F1 | Refused |\n|" + " --- |" * 5)
    for key in sorted({(one.group, bool(one.answer)) for one in tried}):
        best = [one.best(config) for one in tried if (one.group, bool(one.answer)) == key]
        refused = np.mean([span.score < config.calibration.min_score for span, _ in best])
        mean = 100 * np.mean([overlap for _, overlap in best])
        print(f"| {key[0]} | {key[1]} | {len(best):,} | {mean:.1f} | {refused:.1%} |")


def main(labelled: Path, reranker: Path, trained: Path, out: Path) -> None:
    """Store the verifier in the folder TRAINED, with the bundled skimmer, as the model OUT."""
    skimmer = Model.load("fast")
    network = VerifierNetwork.of(load_file(trained / "verifier.safetensors"), SLOT_SIZES)
    graph = export_verifier(network, read_vocabulary(reranker))
    records = sorted(
        (one for one in read_records(labelled) if one.held_out), key=lambda r: r.source
    )
    tried = trials(skimmer.with_verifier(graph, VerifierConfig()), records)
    config = fit_config(tried)
    print(config)
    print_scores(tried, config)
    out.mkdir(parents=True)
    model = replace(skimmer.with_verifier(graph, config), folder=out)
    save_model(model, stored_network(skimmer), (skimmer.folder / CARD).read_text("utf-8"))


if __name__ == "__main__":
    typer.run(main)
