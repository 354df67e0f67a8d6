"""Time the default preset's way to a dev score, beside one epoch of the paper's baseline."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

import holoqa
from holoqa.datasets.examples import hold_out
from holoqa.datasets.files import read_dataset
from holoqa.text.annotators import load_annotator
from holoqa.training.data import prepare
from holoqa.training.distributed import Hardware, flushing_denormals
from holoqa.training.job import Job
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler
from holoqa.training.trainer import Trainer
from holoqa.vectors.table import bundled_vectors

N_BASELINE_STEPS = 100  # in random order, so they stand for an epoch


def main(data: Path, dev: Path, epochs: float = 2.3) -> None:
    """Train on DATA, whose arrays are prepared before any clock starts, and score on DEV."""
    annotator, vectors = load_annotator(), bundled_vectors()
    examples, validation = hold_out(read_dataset(data).examples)
    prepared, _ = (prepare(part, annotator, vectors) for part in (examples, validation))

    baseline = Job(PRESETS["baseline"], annotator, vectors)
    sampler = BatchSampler(prepared, vectors, baseline.preset)
    n_steps = sampler.steps_per_epoch
    network, schedule = baseline.network(prepared), baseline.preset.schedule
    trainer = Trainer(network, baseline.losses(), sampler, schedule, Hardware.find())
    with flushing_denormals():
        for _ in range(2):  # the first round compiles a kernel for each shape
            began = time.perf_counter()
            for step in range(N_BASELINE_STEPS):
                trainer.step(sampler.batch(step), step)
    one_epoch = (time.perf_counter() - began) * n_steps / N_BASELINE_STEPS
    print(f"An epoch of the baseline takes {one_epoch:.0f} s, going by {N_BASELINE_STEPS} steps.")

    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        reader = holoqa.train(examples, folder, validation=validation, epochs=epochs)
        seconds = time.perf_counter() - began
    f1 = holoqa.evaluate(dev, reader=reader).f1
    print(f"{epochs} epochs of the default take {seconds:.0f} s in all, and score {f1:.2f} F1.")


if __name__ == "__main__":
    typer.run(main)
