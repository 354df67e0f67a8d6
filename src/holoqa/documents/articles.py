"""Turn question-answering data into a folder of documents, to fit and measure retrieval on."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from holoqa.datasets.examples import Example


def write_articles(examples: Iterable[Example], folder: Path) -> dict[str, Path]:
    """Write each title's contexts as one text file, and return the files by title."""
    articles: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        articles[example.title][example.context] = None
    folder.mkdir(parents=True, exist_ok=True)
    files = {title: folder / f"{unquote(title).replace('/', '_')}.txt" for title in articles}
    for title, contexts in articles.items():
        files[title].write_bytes("\n\n".join(contexts).encode())
    return files
