"""Fine-tune a model's verifier, and fit the scores of both stages."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from holoqa.datasets.examples import Example
from holoqa.datasets.metrics import f1
from holoqa.formats.document import Document
from holoqa.nn.transformer import VerifierNetwork
from holoqa.nn.transformer_export import export_verifier, stored_verifier
from holoqa.progress import track
from holoqa.reading.calibration import Calibration
from holoqa.reading.candidates import Candidate
from holoqa.reading.encoding import Encoding
from holoqa.reading.layout import Layout, lay_out
from holoqa.reading.model import Model
from holoqa.reading.ranking import scored_spans
from holoqa.reading.reader import Reader
from holoqa.reading.spans import Reading, Span, spans_in
from holoqa.storage import make_folder
from holoqa.training.calibration import fit_calibration
from holoqa.training.checkpoint import FILE_NAME, Checkpoint
from holoqa.training.data import NONE, WeightedExamples, mine_negatives
from holoqa.training.distributed import Hardware, ProcessGroup
from holoqa.training.excerpts import ExcerptDataset, ExcerptSampler, Target, VerifierLoss
from holoqa.training.presets import Schedule
from holoqa.training.trainer import Metrics, Trainer

FOLDER = "verifier"
"""Where in a run's folder this stage keeps its checkpoint and metrics."""
_MAX_EPOCHS = 2
_RATE_SHARE = 0.1  # of the skimmer's rate, since pretrained weights are easily spoiled


def tune_verifier(
    base: Model,
    sources: Sequence[WeightedExamples],
    unanswerable_weight: float,
    validation: Sequence[Example],
    schedule: Schedule,
    run: Path,
    hardware: Hardware,
    group: ProcessGroup,
) -> bytes:
    """Train ``base``'s verifier, or go on from its checkpoint. Rank 0 gets the best one's graph.

    :param schedule: The skimmer's, from which this stage's follows.
    """
    assert base.verifier
    folder = run / FOLDER
    state = Checkpoint.find(folder, group)
    network = stored_verifier(base.verifier.graph.content)
    excerpts = list(_excerpts(base, _drawn(sources, unanswerable_weight, schedule.seed), schedule))
    if not any(target.answerable for _, target in excerpts):
        group.notify("No answer lies within a block or cell, so the verifier stays as it was")
        return base.verifier.graph.content
    data = ExcerptDataset.of(excerpts).ranked_by(network, hardware)
    held_out = list(_excerpts(base, validation, schedule)) if group.is_main else []
    schedule = replace(
        schedule,
        epochs=min(schedule.epochs, _MAX_EPOCHS),
        optimiser="adamw",
        rate=_RATE_SHARE * schedule.rate,
        max_gradient_norm=1,
    )

    def validate() -> Metrics:
        if not held_out:
            return {"exact_match": None, "f1": None}
        return ExcerptDataset.of(held_out).scores(network, hardware)

    group.notify(f"Training the verifier on {len(data):,} excerpts")
    if group.is_main:
        make_folder(folder)
    sampler = ExcerptSampler(data, schedule, group)
    trainer = Trainer(network, {"verifier": VerifierLoss()}, sampler, schedule, hardware, group)
    trainer.fit(validate, state, folder)
    if not group.is_main:
        return b""
    best = VerifierNetwork.of(state.best, network.binding.slots)
    return export_verifier(best, base.verifier.vocabulary.vocabulary)


def discard_checkpoint(run: Path) -> None:
    """Delete this stage's checkpoint, which is ten times the size of the finished model."""
    (run / FOLDER / FILE_NAME).unlink(missing_ok=True)


def calibrate_both(model: Model, validation: Sequence[Example]) -> Calibration:
    """Fit the score of both stages to answers from each question's passage and from a negative."""
    reader = Reader(model)

    def best(example: Example) -> tuple[Span, float] | None:
        candidates = [Candidate(one, reader.annotate) for one in lay_out(Document(example.context))]
        question = reader.annotate(example.question)
        for score, span, candidate, _ in scored_spans(model, question, candidates):
            answer, references = candidate.take(span, score), example.references
            assert answer
            return span, f1(answer.answer, [one.text for one in references]) if references else 0
        return None

    own = {row: found for row, one in enumerate(validation) if (found := best(one))}
    wrong = [found[0] for one in _negatives(validation, 1, 0) if (found := best(one))]
    spans, f1s = zip(*own.values(), strict=True)
    is_unanswerable = np.array([not validation[row].references for row in own])
    return fit_calibration(spans, np.array(f1s), is_unanswerable, wrong, model.calibration)


def _drawn(
    sources: Sequence[WeightedExamples], unanswerable_weight: float, seed: int
) -> list[Example]:
    """Repeat each example as its source's weight says, rounding up or down by chance."""
    generator = random.Random(seed)
    drawn = [
        example
        for examples, weight in sources
        for example in examples
        for _ in range(
            int(weight * (1 if example.references else unanswerable_weight) + generator.random())
        )
    ]
    return drawn or [example for examples, _ in sources for example in examples]


def _negatives(examples: Sequence[Example], share: float, seed: int) -> Iterator[Example]:
    """Ask a share of the questions of a passage that lacks their answer."""
    contexts = list(dict.fromkeys(example.context for example in examples))
    found = mine_negatives(examples, {context: index for index, context in enumerate(contexts)})
    generator = random.Random(seed)
    for example, row in zip(examples, found.tolist(), strict=True):
        if (others := [other for other in row if other != NONE]) and generator.random() < share:
            yield replace(example, context=contexts[generator.choice(others)], references=())


def _excerpts(
    model: Model, examples: Sequence[Example], schedule: Schedule
) -> Iterator[tuple[Encoding, Target]]:
    """Yield what the verifier would read for each example, and for some negatives."""
    assert model.verifier
    reader, share = Reader(model), schedule.wrong_passages + schedule.unrelated_snippets

    limit = model.config.max_answer_tokens

    @lru_cache(64)
    def passages(context: str) -> list[Candidate]:
        return [Candidate(layout, reader.annotate) for layout in lay_out(Document(context))]

    for example in track([*examples, *_negatives(examples, share, schedule.seed)], "Skimming"):
        question = reader.annotate(example.question)
        windows = [
            (span, candidate, reading, _answer_in(candidate, reading, example))
            for candidate in passages(example.context)
            if not example.references or _locate(candidate.layout, example)
            for reading in model.skim(question, candidate.context, candidate.segments)
            if (span := next(spans_in(reading, model.config.calibration, limit), None))
        ]
        if not (windows := [one for one in windows if one[3] or not example.references]):
            continue
        span, candidate, reading, answer = max(windows, key=lambda window: window[0].score)
        # The tuned skimmer will find the answer more often than this one does.
        excerpt = model.verifier.excerpt(question, candidate, reading, answer or span.tokens)
        encoding = model.verifier.encode(question, candidate, excerpt, span)
        if not answer:
            yield encoding, Target([], 0)
        else:
            first, stop = excerpt.searchsorted(answer).tolist()
            yield encoding, Target([(first, stop - 1, 1)], 1)


def _locate(layout: Layout, example: Example) -> tuple[int, int] | None:
    answer = example.references[0]
    return layout.find(answer.start, answer.start + len(answer.text))


def _answer_in(candidate: Candidate, reading: Reading, example: Example) -> tuple[int, int] | None:
    """Return the tokens of the example's answer that lie in a window, if it begins there."""
    if not (example.references and (place := _locate(candidate.layout, example))):
        return None
    first, stop = candidate.context.covering(*place)
    is_inside = reading.window.start <= first < min(stop, reading.window.stop)
    return (first, min(stop, reading.window.stop)) if is_inside else None
