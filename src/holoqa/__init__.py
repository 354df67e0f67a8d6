"""Extractive question answering on holographically compressed tokens."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from holoqa.errors import HoloQAError

if TYPE_CHECKING:
    from holoqa.documents.collection import Collection
    from holoqa.evaluation import evaluate
    from holoqa.formats.document import Document
    from holoqa.reading.answer import Answer
    from holoqa.reading.pipeline import pipeline
    from holoqa.reading.reader import Reader
    from holoqa.training.api import train
    from holoqa.training.data import Source

__all__ = [
    "Answer",
    "Collection",
    "Document",
    "HoloQAError",
    "Reader",
    "Source",
    "evaluate",
    "pipeline",
    "train",
]
__version__ = "0.3.0"

# ONNX Runtime reports usage over the network unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Loaded on first use, so that each command and subpackage pays only for what it needs.
_MODULES = {
    "Answer": "reading.answer",
    "Collection": "documents.collection",
    "Document": "formats.document",
    "Reader": "reading.reader",
    "Source": "training.data",
    "evaluate": "evaluation",
    "pipeline": "reading.pipeline",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'holoqa' has no attribute {name!r}")
    return getattr(import_module(f"holoqa.{_MODULES[name]}"), name)
