"""Markdown as it is rendered, with the way back to each character of the file."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.formats.markdown.blocks import body_blocks
from holoqa.formats.markdown.front_matter import read_front_matter
from holoqa.formats.markdown.source_map import MappedText
from holoqa.text.blocks import Part


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    source = read_text(path)
    line_ends = re.finditer(r"\r\n?", source)
    document = MappedText.of(source).edit((*end.span(), "\n") for end in line_ends)
    title, properties, start = read_front_matter(document)
    yield Part(chain(properties, body_blocks(document.slice(start))), title, source=source)
