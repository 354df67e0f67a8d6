"""Pair a trained reader with the quick annotator, and fit its scores again."""

from dataclasses import replace
from pathlib import Path

import typer
from questions import on_unrelated_sentences

from holoqa.datasets.examples import hold_out
from holoqa.datasets.files import read_dataset
from holoqa.nn.networks import stored_network
from holoqa.reading.calibration import Calibration
from holoqa.reading.model import CARD, Model
from holoqa.text.annotators import QUICK, load_annotator
from holoqa.training.calibration import Validator, calibrate
from holoqa.training.data import prepare
from holoqa.training.distributed import Hardware
from holoqa.training.export import export_skimmer, save_model
from holoqa.training.job import Job


def main(squad: Path, trained: Path, out: Path) -> None:
    """Store the model TRAINED in OUT, with scores fitted on SQUAD's held-out articles."""
    model = Model.load(trained)
    job = replace(Job.fine_tuning(model), annotator=load_annotator(QUICK), base=None)
    validation = hold_out(read_dataset(squad).examples)[1]
    data = prepare(validation + on_unrelated_sentences(validation), job.annotator, job.vectors)
    validator = Validator(data, job.vectors, job.preset, Hardware.find("cpu"))
    network = stored_network(model)
    calibration = calibrate(network, validator, Calibration())
    out.mkdir(parents=True)
    card = (trained / CARD).read_text(encoding="utf-8")
    save_model(export_skimmer(job, network, calibration, data, out), network, card)


if __name__ == "__main__":
    typer.run(main)
