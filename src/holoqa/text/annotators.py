"""Find an annotator by name."""

from pathlib import Path

from holoqa.text.builtin_annotator import NAME, TAGGERS, BuiltinAnnotator
from holoqa.text.spacy_annotator import SpacyAnnotator
from holoqa.text.tokens import Annotator
from holoqa.vectors.table import BUNDLED


def load_annotator(name: str = NAME, folder: Path = BUNDLED) -> Annotator:
    """Load a built-in annotator from a model's ``folder``, or the spaCy pipeline ``name``."""
    return BuiltinAnnotator(name, folder) if name in TAGGERS else SpacyAnnotator(name)
