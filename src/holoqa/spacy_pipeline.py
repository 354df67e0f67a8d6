"""The one place that imports spaCy."""

from typing import Any

from holoqa.errors import HoloQAError, needs_extra


def load_pipeline(name: str) -> Any:
    """Load a spaCy pipeline by its package name or folder."""
    with needs_extra("spacy"):
        import spacy
    try:
        return spacy.load(name)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise HoloQAError(f"{name} is not an installed spaCy pipeline or its folder") from error


def describe(nlp: Any) -> str:
    """Name a pipeline and its version, as in ``spacy en_core_web_sm 3.8.0``."""
    return "spacy {lang}_{name} {version}".format_map(nlp.meta)
