"""Write a trained network as a model folder, with its model card."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors.torch import save

from holoqa.nn.export import export_reader
from holoqa.nn.networks import Network
from holoqa.reading.batch import Batch
from holoqa.reading.calibration import Calibration
from holoqa.reading.config import ModelConfig
from holoqa.reading.model import (
    BOTH_STAGES,
    CARD,
    FAST,
    GRAPH,
    VERIFIER,
    WEIGHTS,
    Model,
    write_model,
)
from holoqa.runtime import Graph
from holoqa.text.annotators import TAGGERS
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.data import PreparedDataset
from holoqa.vectors.table import bundled_vectors

if TYPE_CHECKING:
    from holoqa.training.job import Job

_OUR_CARD = "holoqa's own model card, `holoqa/bundled/README.md`"


def export_skimmer(
    job: Job, network: Network, calibration: Calibration, data: PreparedDataset, folder: Path
) -> Model:
    """Return ``network`` as a model that is to be stored in ``folder``."""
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
    graph = Graph(export_reader(network.cpu(), Batch.of([pair], job.vectors)))
    return Model(folder, config, job.annotator, job.vectors, graph)


def save_model(model: Model, network: Network, card: str) -> None:
    """Write ``model`` into its folder, with its skimmer's float32 ``network``."""
    weights = save({name: tensor.contiguous() for name, tensor in network.state_dict().items()})
    files = {GRAPH: model.graph.content, WEIGHTS: weights, CARD: card.encode()}
    if model.verifier:
        files[VERIFIER] = model.verifier.graph.content
    write_model(model.folder, model.config, model.annotator, model.vectors, files)


def _mends_typos(job: Job) -> bool:
    """DrQA stays as the paper has it, and other vectors may be unordered or of another language."""
    if job.base:
        return job.base.config.mends_typos
    return job.preset.architecture.network != "drqa" and job.vectors is bundled_vectors()


def model_card(job: Job, state: Checkpoint, caveat: str) -> str:
    """Describe a finished run in Markdown, telling its owner's work from what it builds on.

    :param caveat: Why there are no scores to quote, or "".
    """
    settings, best = state.settings, state.best_record
    scores = caveat or (
        f"They scored {best['f1']:.2f} F1 and {best['exact_match']:.2f} exact match on "
        f"{settings['validation data']}.\nThose questions chose the weights, so test on others."
    )
    if both := state.both_stages:
        scores += f"\nWith the verifier, which was tuned too, the model scored {both['f1']:.2f} F1."
    parts = "\n".join(
        f"- {part}. See {_OUR_CARD if is_ours else 'its own source'}."
        for part, is_ours in _parts(job, state)
    )
    rows = "\n".join(f"| {name} | `{value}` |" for name, value in settings.items())
    return f"""# A reader trained with holoqa

Load this folder with `Reader.load(FOLDER)`, or pass it to a command with `--model`.

The weights are those after {best["epoch"]:.2f} epochs on {settings["training data"]}.
{scores}

## Data and licence

Whoever trained this model chose its data, and should name that data and the model's licence here.
The model also builds on these parts, which have their own credits and terms:

{parts}

## Settings

| Setting | Value |
| --- | --- |
{rows}
"""


def _parts(job: Job, state: Checkpoint) -> Iterator[tuple[str, bool]]:
    """Yield each part that the run did not make, and whether it comes with holoqa."""
    if state.inputs.get("base") in (BOTH_STAGES, FAST):
        yield "The starting weights, from holoqa's bundled reader", True
    elif checksum := state.settings["starting model"]:
        yield f"The starting weights, from the model whose checksum is {checksum}", False
    yield f"The annotator `{job.annotator.identity}`", job.annotator.name in TAGGERS
    yield f"The word-vector table `{job.vectors.name}`", job.vectors is bundled_vectors()
