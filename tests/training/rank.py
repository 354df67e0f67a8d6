"""One process of a training run that the tests start, alone or under torchrun."""

import os
import signal
import sys
from pathlib import Path

import torch

from holoqa.datasets.files import read_dataset
from holoqa.text.annotators import load_annotator
from holoqa.training import export
from holoqa.training.distributed import Hardware
from holoqa.training.job import Job, train
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler
from holoqa.vectors.table import BUNDLED, bundled_vectors

data, out, batch_size, n_steps, *stop_at = sys.argv[1:]
Hardware.find = lambda _: Hardware(torch.device("cpu"), bfloat16=False)
# These runs are compared by their checkpoints, and tracing a graph takes longer than all the rest.
export.export_reader = lambda *_: (BUNDLED / "reader.onnx").read_bytes()
batch = BatchSampler.batch


def interrupting(self, step):
    if str(step) in stop_at and os.environ["RANK"] == "1":
        os.kill(os.getpid(), signal.SIGINT)
    return batch(self, step)


BatchSampler.batch = interrupting
examples = read_dataset(data).examples
# Each process draws its own dropout. Without wrong passages, an epoch is these examples.
preset = PRESETS["default"].with_network(width=32, dropout=0)
preset = preset.with_schedule(
    batch_size=int(batch_size),
    epochs=(int(n_steps) - 0.5) / -(-len(examples) // int(batch_size)),
    wrong_passages=0,
    unrelated_snippets=0,
    max_gradient_norm=1e9,  # clipping would hide a wrong scale
)
# Only the first process may use the folder: on other hosts, the rest cannot see it.
folder = Path(out) if os.environ.get("RANK", "0") == "0" else Path(out).with_name("unused")
job = Job(preset, load_annotator(), bundled_vectors())
train(job, examples, folder, validation=examples[:4], resume=True)
