"""Change one thing in the token at a time, on the small reader."""

import math
from dataclasses import asdict

from holoqa.paper.experiments.arms import count_parameters
from holoqa.paper.experiments.study import Study
from holoqa.paper.lexicon import SLOTS
from holoqa.paper.records import Record, Run, Task
from holoqa.paper.variants import VARIANTS
from holoqa.progress import track
from holoqa.training.job import Job
from holoqa.training.learner import Learner
from holoqa.training.presets import Preset
from holoqa.training.sampler import Sampler

_EPOCHS = {"short": 0.3, "full": 4}
_REFERENCE = (
    Preset()
    .with_network(network="fusion", dropout=0.1, slots=SLOTS, learn_fillers=False)
    .with_schedule(batch_size=32, rate=0.003)
    .with_schedule(wrong_passages=0, unrelated_snippets=0, casual_questions=0, cropped_passages=0)
)


def task(study: Study, run: Run) -> Task:
    """Train one variant and score its last weights: the rate ends at zero, so none is chosen."""
    epochs = study.epochs or _EPOCHS[study.budget]
    preset = _REFERENCE.with_network(**VARIANTS["ablations"][run.name].changes)
    preset = preset.with_schedule(epochs=epochs, seed=run.seed)
    return Task(study.used | {"epochs": epochs}, asdict(preset), lambda: _train(study, preset))


def _train(study: Study, preset: Preset) -> Record:
    network = Job(preset, study.annotator, study.vectors).network(study.training)
    sampler = Sampler(study.training, study.vectors, preset)
    n_steps = math.ceil(preset.schedule.epochs * sampler.steps_per_epoch)
    learner = Learner(network, preset.schedule, n_steps, study.hardware)
    for step in track(range(n_steps), "Training"):
        learner.learn(sampler.lesson(step), step)
    details = {
        "hardware": str(study.hardware),
        "input_width": network.tokens.dim + network.tokens.extra_width,
        "parameters": count_parameters(network),
    }
    return study.read_dev(network, preset) | {"details": details}
