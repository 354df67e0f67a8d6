"""The paper's claims about time. They need a machine that is doing nothing else."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from holoqa.arrays import Ints
from holoqa.hrr import PAPER
from holoqa.nn.networks import DocumentReader
from holoqa.paper.lexicon import SLOTS, draw_codebook
from holoqa.paper.records import VARIANTS, Record, Run, Task
from holoqa.paper.study import Study
from holoqa.progress import track
from holoqa.text.tokens import slot_columns
from holoqa.training.distributed import Hardware
from holoqa.training.job import Job
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler
from holoqa.training.trainer import Trainer
from holoqa.vectors.table import PADDING

_N_BATCHES, _N_ROUNDS = 4, 3
_N_CANDIDATES = 100  # batches among which those of typical lengths are found
_N_ANNOTATED = 5000
_CHUNK = 1024  # tokens composed at a time, so that they stay in the processor's cache


def task(study: Study, run: Run) -> Task:
    """Time the arms' training steps, annotation and compression."""
    return Task(study.used, {}, lambda: {"details": _measure(study)})


def _measure(study: Study) -> Record:
    precisions = {"float32": replace(study.hardware, bfloat16=False)}
    if study.hardware.bfloat16:
        precisions["bfloat16"] = study.hardware
    return {
        "hardware": str(study.hardware),
        "matrix_gflops": matrix_product_rate(study.hardware.device) / 1e9,
        "rounds": _N_ROUNDS,
        "steps": {name: _steps(study, hardware) for name, hardware in precisions.items()},
        "annotation": _annotation(study),
        "all_tokens": _compression(study, np.arange(len(study.tokens[0]))),
        "distinct_tokens": _compression(study, study.distinct_tokens(SLOTS)),
    }


def _steps(study: Study, hardware: Hardware) -> Record:
    """Let the arms take turns on the same batches, so that any drift falls on all alike."""
    data = study.training
    sampler = BatchSampler(
        data, study.vectors, PRESETS["baseline"]
    )  # the arms' schedules are equal
    steps = _typical_steps(sampler)
    trainers = {}
    for arm in VARIANTS["arms"]:
        job = Job(PRESETS[arm], study.annotator, study.vectors)
        schedule = job.preset.schedule
        trainers[arm] = Trainer(job.network(data), job.losses(), sampler, schedule, hardware)

    def take_step(arm: str, step: int) -> None:
        trainers[arm].step(sampler.batch(step), step)

    times = {arm: np.zeros((1 + _N_ROUNDS, len(steps))) for arm in trainers}
    for turn in track(range(1 + _N_ROUNDS), "Timing"):
        for column, step in enumerate(steps):
            for arm in np.roll(list(trainers), turn + column):  # no arm always goes first
                times[arm][turn, column] = seconds(partial(take_step, arm, step))

    timed = np.concatenate([_lengths(sampler, step) for step in steps], axis=1)
    epoch = np.diff(data.bounds)[[data.questions[:, 0], data.passages]]
    results = {}
    for arm, trainer in trainers.items():
        assert isinstance(trainer.network, DocumentReader)
        rounds = times[arm][1:]  # the first round compiles a kernel for each shape
        rate = training_flops(trainer.network, *timed) / np.median(rounds, axis=0).sum()
        results[arm] = {
            "batches": len(steps),
            "seconds_by_round": rounds.sum(axis=1).tolist(),
            "seconds_per_epoch": training_flops(trainer.network, *epoch) / rate,
            "gflops": rate / 1e9,
        }
    return results


def _typical_steps(sampler: BatchSampler) -> list[int]:
    """Choose batches at evenly spaced quantiles of length."""
    candidates = range(min(_N_CANDIDATES, sampler.steps_per_epoch))
    by_length = sorted(candidates, key=lambda step: _lengths(sampler, step).sum())
    groups = np.array_split(by_length, min(_N_BATCHES, len(by_length)))
    return [int(group[len(group) // 2]) for group in groups]


def _lengths(sampler: BatchSampler, step: int) -> Ints:
    """Count the real tokens of a step's questions and passages, ``(2, batch)``."""
    batch = sampler.batch(step).inputs
    return np.array([(side.words != PADDING).sum(1) for side in (batch.question, batch.passage)])


def _annotation(study: Study) -> Record:
    """Annotate an even sample of the texts, and scale the time by characters."""
    examples = (*study.examples, *study.dev_examples)
    texts = list(dict.fromkeys(text for one in examples for text in (one.context, one.question)))
    sample = texts[:: -(-len(texts) // _N_ANNOTATED)]
    share = sum(map(len, sample)) / sum(map(len, texts))
    taken = seconds(lambda: deque(study.annotator.annotate(sample), maxlen=0))
    return {"seconds": taken / share, "percent_timed": 100 * share}


def _compression(study: Study, places: Ints) -> Record:
    """Look up and compose every one of these tokens by the paper's formula, on the CPU."""
    words, tags = study.tokens

    def compress() -> None:
        codebook = draw_codebook(PAPER, study.annotator.labels, study.vectors, seed=0)
        columns = slot_columns(study.annotator.labels, SLOTS)
        for chunk in np.array_split(places, len(places) // _CHUNK + 1):
            codebook.compose(study.vectors.matrix[words[chunk]], tags[chunk][:, columns])

    return {"tokens": len(places), "seconds": seconds(compress)}


def training_flops(network: DocumentReader, questions: Ints, passages: Ints) -> int:
    """Count the operations in DrQA's matrix products for one step, forward and backward.

    Padding, binding, element-wise work and the optimiser take time but count for nothing.

    :param questions: Each question's number of real tokens, ``(batch,)``; likewise ``passages``.
    """

    def weights(*modules: nn.Module) -> int:
        return sum(w.numel() for module in modules for w in module.parameters() if w.ndim == 2)

    state = network.start.in_features
    per_passage_token = weights(network.align, network.encode_passage) + 2 * state  # two pointers
    per_question_token = weights(network.align, network.encode_question) + 2 * state  # pooling
    products = (
        per_passage_token * passages
        + per_question_token * questions
        + 2 * network.tokens.dim * passages * questions  # affinity and aligned embedding
        + weights(network.start, network.end)
    )
    # Each product is a multiplication and an addition, once forward and twice backward.
    return 6 * int(products.sum())


def matrix_product_rate(device: torch.device) -> float:
    """Return the best float32 rate seen, in operations a second.

    On a CPU both torch and NumPy are tried, since either's library may be the slower by half.
    """
    size = 1536 if device.type == "cpu" else 8192
    array = np.random.default_rng(0).random((size, size), np.float32)
    tensor = torch.from_numpy(array).to(device)
    products: list[Callable[[], object]] = [lambda: (tensor @ tensor)[0, 0].item()]
    if device.type == "cpu":
        products.append(lambda: array @ array)
    return 2 * size**3 / min(seconds(product) for product in products for _ in range(6))


def seconds(work: Callable[[], object]) -> float:
    """Time one call by the wall clock."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
