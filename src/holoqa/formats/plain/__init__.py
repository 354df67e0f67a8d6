"""Plain text, exactly as it is written: each block is a slice of it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from holoqa.decoding import read_text
from holoqa.formats.conventions import field_cells
from holoqa.text.blocks import Anchor, Block, Kind, Part

_MAX_FIELDS_CHARACTERS = 200  # which spares most prose the search for labels


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    text = read_text(path)
    yield Part(parse(text), source=text, verbatim=True)


def parse(text: str) -> Iterator[Block]:
    """Yield the blocks of ``text``, each a slice of it with one anchor.

    Form feeds divide it into pages. A text of one line is one paragraph, or else several fields.
    """
    body = text.strip()
    if "\n" in body or "\r" in body or "\f" in body or "\u2029" in body:
        from holoqa.formats.plain.layout import Layout  # a question on one line starts sooner
        from holoqa.formats.plain.pages import page_spans

        layout = Layout(text)
        if "\f" not in body:
            yield from layout.blocks(0, len(text))
            return
        for page, (start, end) in enumerate(page_spans(text), 1):
            yield from (replace(block, page=page) for block in layout.blocks(start, end))
    elif body:
        start = text.index(body[0])
        anchors = (Anchor(0, start, start + len(body)),)
        if len(body) <= _MAX_FIELDS_CHARACTERS and len(cells := field_cells(body)) > 1:
            yield Block(Kind.FIELD, body, cells=cells, anchors=anchors)
        else:
            yield Block(Kind.PARAGRAPH, body, anchors=anchors)
