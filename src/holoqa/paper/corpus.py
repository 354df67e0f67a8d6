"""Read the texts to analyse or export."""

import re
from pathlib import Path

from holoqa.datasets.examples import Example
from holoqa.datasets.files import stream_questions
from holoqa.decoding import decode, naming, read_blocks
from holoqa.errors import HoloQAError

_QUESTION_SUFFIXES = {".json", ".jsonl", ".csv", ".tsv"}
_BLANK_LINE = re.compile(r"\n\s*\n")


def read_corpus(path: Path) -> list[str]:
    """Return the distinct passages and questions of a QA file, or the paragraphs of a text."""
    if _QUESTION_SUFFIXES.intersection(map(str.lower, path.suffixes[-2:])):
        examples = (one for one in stream_questions(path) if isinstance(one, Example))
        texts = [text for example in examples for text in (example.context, example.question)]
    else:
        with naming(path):
            content = decode(b"".join(read_blocks(path)))
            if "\0" in content:
                raise HoloQAError("binary, not plain text or a file of questions")
        texts = _BLANK_LINE.split(content)
    if not any(text.strip() for text in texts):
        raise HoloQAError(f"{path}: there is no text in it")
    return list(dict.fromkeys(texts))
