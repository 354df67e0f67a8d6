"""Write a trained network as a model."""

from pathlib import Path

from safetensors.torch import save

from holoqa.nn.export import export_reader
from holoqa.nn.networks import Network
from holoqa.reading.batch import Batch
from holoqa.reading.calibration import Calibration
from holoqa.reading.config import ModelConfig
from holoqa.reading.model import CARD, GRAPH, WEIGHTS, write_model
from holoqa.training.prepared import Prepared
from holoqa.training.specification import Job
from holoqa.vectors.table import bundled_vectors


def store(
    job: Job,
    network: Network,
    calibration: Calibration,
    data: Prepared,
    card: str,
    folder: Path,
) -> None:
    """Export ``network``, and write it into ``folder`` with all else that a model needs."""
    config = ModelConfig(
        architecture=job.preset.architecture,
        annotator="",
        annotator_identity=job.annotator.identity,
        vectors=job.vectors.name,
        own_vectors=job.vectors is not bundled_vectors(),
        window=job.preset.window,
        max_answer_tokens=job.preset.max_answer_tokens,
        mends_typos=_mends_typos(job),
        calibration=calibration,
        checksums={},
    )
    pair = data.text(data.questions[0, 0]), data.text(data.passages[0])[: job.preset.window]
    files = {
        GRAPH: export_reader(network.cpu(), Batch.of([pair], job.vectors)),
        WEIGHTS: save({name: tensor.contiguous() for name, tensor in network.state_dict().items()}),
        CARD: card.encode(),
    }
    write_model(folder, config, job.annotator, job.vectors, files)


def _mends_typos(job: Job) -> bool:
    """DrQA stays as the paper has it, and other vectors may be unordered or of another language."""
    if job.parent:
        return job.parent.config.mends_typos
    return job.preset.architecture.network != "drqa" and job.vectors is bundled_vectors()
