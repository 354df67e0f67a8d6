"""Extractive question answering on holographically compressed tokens."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from holoqa.errors import HoloQAError

if TYPE_CHECKING:
    from holoqa.reading.answer import Answer
    from holoqa.reading.pipeline import pipeline
    from holoqa.reading.reader import Reader

__all__ = ["Answer", "HoloQAError", "Reader", "pipeline"]

# Loaded on first use, so that each command and subpackage pays only for what it needs.
_MODULES = {
    "Answer": "reading.answer",
    "Reader": "reading.reader",
    "pipeline": "reading.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'holoqa' has no attribute {name!r}")
    return getattr(import_module(f"holoqa.{_MODULES[name]}"), name)
