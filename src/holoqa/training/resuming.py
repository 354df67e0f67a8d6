"""See that a run goes on as it began, whichever release began it."""

import json
from dataclasses import asdict, replace
from typing import Any, TypeVar

from holoqa.errors import HoloQAError
from holoqa.reading.architecture import Architecture
from holoqa.reading.model import WEIGHTS
from holoqa.text.annotators import load_annotator
from holoqa.training.prepared import Prepared
from holoqa.training.presets import Preset, Schedule
from holoqa.training.specification import Job
from holoqa.training.teaching import Teaching
from holoqa.vectors.table import BUNDLED

Settings = dict[str, Any]
_Part = TypeVar("_Part", Architecture, Schedule)

# The default preset of formats 1 and 2, where today's differs. Only format 1 had that network.
_FORMER_DEFAULTS = {
    "network": "fusion",
    "width": 128,
    "dropout": 0.1,
    "batch_size": 32,
    "rate": 0.003,
    "wrong_passages": 0.35,
    "unrelated_snippets": 0.2,
    "cropped_passages": 0.15,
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
    job = replace(job, preset=_with_former_defaults(job.preset, began))
    if not (began["starting model"] and job.parent and job.parent.folder == BUNDLED):
        return job
    # That model's weights are in the checkpoint, so today's can stand in under its checksum.
    config = replace(job.parent.config, checksums={WEIGHTS: began["starting model"]})
    preset = job.preset.with_network(**{n: began[n] for n in ("network", "width", "dropout")})
    return replace(
        job, preset=preset, annotator=load_annotator(), parent=replace(job.parent, config=config)
    )


def _with_former_defaults(preset: Preset, began: Settings) -> Preset:
    """Where ``preset`` has today's default and the run ``began`` with its day's, keep the run's."""

    def restored(part: _Part) -> _Part:
        given, today = asdict(part), asdict(type(part)())
        kept = (name for name in given if given[name] == today[name] and name in _FORMER_DEFAULTS)
        return replace(part, **{n: began[n] for n in kept if began[n] == _FORMER_DEFAULTS[n]})

    return replace(
        preset, architecture=restored(preset.architecture), schedule=restored(preset.schedule)
    )
