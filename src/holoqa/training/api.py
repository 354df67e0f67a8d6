""":func:`holoqa.train`, which turns names, paths and settings into a job and runs it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from holoqa.datasets.files import read_examples
from holoqa.errors import HoloQAError, needs_extra
from holoqa.reading.config import FILE_NAME as CONFIG
from holoqa.reading.model import Model
from holoqa.reading.reader import Reader
from holoqa.text.annotators import load_annotator
from holoqa.text.tokens import Annotator
from holoqa.training.data import Data, Questions
from holoqa.training.presets import PRESETS, Preset
from holoqa.vectors.files import read_vectors
from holoqa.vectors.table import WordVectors

type PathName = str | os.PathLike[str]


def train(
    data: Data,
    out: PathName,
    base: PathName | Reader | None = None,
    *,
    validation: Questions | None = None,
    monitor: Questions | None = None,
    preset: str | Preset | None = None,
    vectors: PathName | WordVectors | None = None,
    annotator: str | Annotator | None = None,
    teacher: PathName | None = None,
    resume: bool = False,
    device: str | None = None,
    **settings: Any,
) -> Reader | Any:
    """Train a reader into the folder ``out``, and return it.

    Under ``torchrun``, a process whose host cannot see ``out`` gets ``None``.

    :param data: A file of questions, examples, or a list of files and :class:`holoqa.Source`.
    :param base: What to fine-tune: ``"bundled"``, ``"fast"``, a model's folder or a reader. By
        default training starts from scratch, with ``preset``, ``vectors`` and ``annotator``.
    :param validation: Chooses the weights and fits the scores; by default, part of ``data``.
    :param monitor: Is scored and logged at each validation, and chooses nothing.
    :param teacher: A folder with a larger model's outputs on ``data``, to distil.
    :param resume: Whether to go on from the checkpoint in ``out``, if it has one. What is not
        given then comes from the checkpoint, and what is given must agree with it.
    :param settings: Any field of ``Architecture`` or ``Schedule``, such as ``epochs`` or ``rate``.
    """
    with needs_extra("train"):
        import onnxscript  # noqa: F401  (export needs it: better to learn that before training)

        from holoqa.training import job as jobs
        from holoqa.training.checkpoint import Checkpoint
        from holoqa.training.distributed import Hardware, ProcessGroup

    folder, group = Path(out).expanduser(), ProcessGroup.join(Hardware.find(device))
    saved = Checkpoint.find(folder, group).inputs if resume else {}
    base = saved.get("base") if base is None else base
    validation = saved.get("validation") if validation is None else validation
    monitor = saved.get("monitor") if monitor is None else monitor
    vectors, teacher = vectors or saved.get("vectors"), teacher or saved.get("teacher")

    if base is None:
        tagger = annotator or saved.get("annotator", "builtin")
        table = vectors or "bundled"
        job = jobs.Job(
            _preset(preset),
            load_annotator(tagger) if isinstance(tagger, str) else tagger,
            table if isinstance(table, WordVectors) else read_vectors(os.fspath(table)),
        )
    elif preset or vectors or annotator:
        raise HoloQAError("a base model keeps its own preset, vectors and annotator")
    else:
        job = jobs.Job.fine_tuning(_model(base))
    preset = job.preset.with_settings(**settings)
    paths = {"vectors": vectors, "teacher": teacher, "validation": validation, "monitor": monitor}
    jobs.train(
        replace(job, preset=preset, teacher=Path(teacher) if teacher else None),
        data,
        folder,
        validation=None if validation is None else read_examples(validation, group.notify),
        monitor=() if monitor is None else read_examples(monitor, group.notify),
        resume=resume,
        device=device,
        inputs={
            name: _absolute(path)
            for name, path in paths.items()
            if isinstance(path, str | os.PathLike)
        },
    )
    return Reader.load(folder) if group.is_main or (folder / CONFIG).exists() else None


def _preset(preset: str | Preset | None) -> Preset:
    if isinstance(preset, Preset):
        return preset
    if preset is None:
        return Preset().with_given()
    if preset not in PRESETS:
        raise HoloQAError(f"no preset named {preset!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[preset]


def _model(base: PathName | Reader) -> Model:
    if isinstance(base, Reader):
        return base.model
    return Model.load(base)


def _absolute(name: PathName) -> str:
    """Return a path in a form that holds in any working folder, and any other name as it is."""
    return str(Path(name).absolute() if name != "bundled" and Path(name).exists() else name)
