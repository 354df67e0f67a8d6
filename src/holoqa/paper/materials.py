"""The word vectors and the annotator that an experiment uses."""

from importlib.util import find_spec

from holoqa.datasets.downloads import SOURCES
from holoqa.storage import cache_folder
from holoqa.text.builtin_annotator import NAME as BUILTIN
from holoqa.vectors.table import WordVectors

# The first is the one that the paper's code asks for.
_PIPELINES = ("en_core_web_md", "en_core_web_lg", "en_core_web_sm", "en_core_web_trf")


def closest_vectors() -> str:
    """Name the paper's GloVe file if it has been downloaded, or else the bundled vectors."""
    (file_name,) = SOURCES["glove"].checksums
    path = cache_folder() / "glove" / file_name
    return str(path) if path.is_file() else "bundled"


def closest_annotator() -> str:
    """Name an English spaCy pipeline if one is installed, or else the built-in annotator."""
    return next(filter(find_spec, _PIPELINES), BUILTIN)


def lower_cased(vectors: WordVectors) -> WordVectors:
    """Return ``vectors`` with every word looked up in lower case, under a name that says so."""
    if not vectors.cased:
        return vectors
    name = f"{vectors.name}, lower-cased look-up"
    return WordVectors(name, vectors.words, vectors.matrix, cased=False)
