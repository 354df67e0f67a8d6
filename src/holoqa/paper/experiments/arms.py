"""The paper's Table 1: DrQA's Document Reader with four kinds of token."""

from dataclasses import asdict

from holoqa.nn.drqa import DocumentReader
from holoqa.nn.networks import Network, build_network
from holoqa.paper.experiments.study import Study
from holoqa.paper.lexicon import SLOTS
from holoqa.paper.records import Record, Run, Task
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS, Preset

_SCHEDULES: dict[str, Record] = {
    "short": {
        "epochs": 2,
        "rate": 0.004,
        "warmup_steps": 100,
        "decay_share": 0.6,
        "validations_per_epoch": 2,
    },
    "full": {},
}


def task(study: Study, run: Run) -> Task:
    """Train one arm, or go on from its checkpoint, and score its best weights."""
    preset = PRESETS[run.name].with_schedule(**_SCHEDULES[study.budget], seed=run.seed)
    preset = preset.with_schedule(epochs=study.epochs or preset.schedule.epochs)
    shared = study.used | {"epochs": preset.schedule.epochs}
    return Task(shared, asdict(preset), lambda: _train(study, run, preset))


def count_parameters(network: Network) -> int:
    """Count the weights outside the word vectors and the codebook."""
    weights = network.named_parameters()
    return sum(weight.numel() for name, weight in weights if not name.startswith("tokens."))


def _train(study: Study, run: Run, preset: Preset) -> Record:
    job, folder = Job(preset, study.annotator, study.vectors), study.folder / run.label
    state = train(job, study.examples, folder, resume=True, device=str(study.hardware.device))
    network = build_network(preset.architecture, study.annotator.labels, study.vectors)
    network.load_state_dict(state.best)
    assert isinstance(network, DocumentReader)
    details = {
        "hardware": str(study.hardware),
        "input_width": network.input_width,
        "parameters": count_parameters(network),
        "best_epoch": state.best_record["epoch"],
        # The seconds in a run's log depend on what else the machine was doing.
        "curve": [
            {name: value for name, value in record.items() if name != "seconds"}
            for record in state.history
        ],
        "vocabulary": {
            "words": len(study.distinct_tokens(())),
            "triples": len(study.distinct_tokens(SLOTS)),
            "with_dep": len(study.distinct_tokens((*SLOTS, "dep"))),
        },
    }
    return study.read_dev(network, preset) | {"details": details}
