"""Lay marked-up text out as plain text."""

from collections.abc import Iterable
from enum import IntEnum


class Gap(IntEnum):
    """What separates two pieces of text. Where several meet, the greatest stands for all."""

    NONE = 0
    SPACE = 1
    LINE = 2
    PARAGRAPH = 3
    CELL = 4  # above PARAGRAPH, since cells hold paragraphs and a row is to stay together
    ROW = 5


_SPELLINGS = dict(zip(Gap, ("", " ", "\n", "\n\n", " | ", "\n\n"), strict=True))


def lay_out(pieces: Iterable[str | Gap]) -> str:
    """Join texts with the gaps between them. Whitespace at a text's edge counts as a space."""
    written: list[str] = []
    gap = Gap.NONE
    for piece in pieces:
        if isinstance(piece, Gap):
            gap = max(gap, Gap.PARAGRAPH if piece == gap == Gap.LINE else piece)
            continue
        if piece[:1].isspace():
            gap = max(gap, Gap.SPACE)
        if text := piece.strip():
            written += _SPELLINGS[gap], text
            gap = Gap.SPACE if piece[-1].isspace() else Gap.NONE
    return "".join(written[1:])
