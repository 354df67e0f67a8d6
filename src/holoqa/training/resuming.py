"""See that a run goes on as it began, whichever release began it."""

import json
from dataclasses import asdict, replace
from typing import Any

from holoqa.errors import HoloQAError
from holoqa.reading.calibration import Calibration
from holoqa.reading.config import Architecture
from holoqa.reading.model import WEIGHTS
from holoqa.text.annotators import load_annotator
from holoqa.training.prepared import Prepared
from holoqa.training.presets import Schedule
from holoqa.training.specification import Job
from holoqa.training.teaching import Teaching
from holoqa.vectors.table import BUNDLED

Settings = dict[str, Any]

LAST_FORMER_FORMAT = 2
"""Runs begun in this format or before had other defaults, and another bundled model."""
_FORMER_DEFAULTS = {
    "network": "fusion",  # in format 1
    "dropout": 0.1,
    "batch_size": 32,
    "rate": 0.003,
    "wrong_passages": 0.35,
    "unrelated_snippets": 0.2,
    "cropped_passages": 0.15,
}
# Each released bundled model's calibration, by the checksum of its weights.
_FORMER_BUNDLES = {
    3067571920: Calibration(0.83595, 0.70439, 1.12813, 1.15998, 0.14553),
    660693383: Calibration(0.76731, 0.70348, 0.06448, 1.35572, 0.15),
}


def settings_of(
    job: Job, data: Prepared, held_out: Prepared, teaching: Teaching | None
) -> Settings:
    """Return everything that decides a run's result."""
    preset = asdict(job.preset)
    settings = {
        **preset.pop("architecture"),
        **preset.pop("schedule"),
        **preset,
        "annotator": job.annotator.identity,
        "vectors": job.vectors.name,
        "starting model": job.parent and job.parent.config.checksums[WEIGHTS],
        "teacher": teaching and teaching.checksum,
        "training data": f"{len(data.examples):,} questions ({data.fingerprint[:12]})",
        "validation data": f"{len(held_out.examples):,} questions ({held_out.fingerprint[:12]})",
    }
    return json.loads(json.dumps(settings))  # as a checkpoint gives them back


def check_agreement(began: Settings, settings: Settings, aim: str) -> None:
    """Refuse ``settings`` that are not those of the run that ``began``."""
    for name, then in ({"teacher": None} | began).items():
        if settings[name] != then:
            raise HoloQAError(f"cannot {aim}: {name} was {then} and is now {settings[name]}")


def as_begun(job: Job, began: Settings) -> Job:
    """Give a run of an earlier release the defaults, or the bundled model, of its day."""
    preset, start = job.preset, began["starting model"]
    preset = preset.with_network(**_former_defaults(preset.architecture, began))
    preset = preset.with_schedule(**_former_defaults(preset.schedule, began))
    if not (start in _FORMER_BUNDLES and job.parent and job.parent.folder == BUNDLED):
        return replace(job, preset=preset)
    # That model's weights are in the checkpoint, so today's can stand in for it.
    config = replace(
        job.parent.config,
        checksums={WEIGHTS: start},
        calibration=_FORMER_BUNDLES[start],
        mends_typos=False,
    )
    preset = preset.with_network(**{name: began[name] for name in ("network", "width", "dropout")})
    return replace(
        job, preset=preset, annotator=load_annotator(), parent=replace(job.parent, config=config)
    )


def _former_defaults(part: Architecture | Schedule, began: Settings) -> Settings:
    """Return the fields that are at today's default in ``part``, and at the former in ``began``."""
    given, today = asdict(part), asdict(type(part)())
    return {
        name: then
        for name, then in _FORMER_DEFAULTS.items()
        if name in given and given[name] == today[name] and began[name] == then
    }
