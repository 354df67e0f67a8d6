"""Find the headings, list items and fields that people type instead of using styles."""

import re
from collections.abc import Iterator

from holoqa.formats.conventions import field_cells, has_label, is_question
from holoqa.text.blocks import Block, Kind

_BOLD_LEVEL = 20  # below every heading that has a style
_QUESTION_LEVEL = 21
_TITLE = re.compile(r"(?=.*[^\W\d]{2}).{1,80}(?<![.,:;!])")
_BULLET = re.compile(r"[-*\u2013] (?=[^\d\s])|[\u00b7\u2022\u25aa\u25cf\u25e6] ?(?=\S)")


def typed_blocks(text: str, begins_bold: bool, page: int | None) -> Iterator[Block]:
    """Yield a paragraph's blocks. Its lines stay together unless one is a block by its form."""
    prose: list[str] = []
    lines = text.split("\n")
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        is_whole = not following[:1].islower() or has_label(following)
        block = _block(line, begins_bold and number == 0, page) if is_whole else None
        if block is None:
            prose.append(line)
            continue
        if prose:
            yield Block(Kind.PARAGRAPH, "\n".join(prose), page=page)
        prose = []
        yield block
    if prose:
        yield Block(Kind.PARAGRAPH, "\n".join(prose), page=page)


def _block(line: str, is_bold: bool, page: int | None) -> Block | None:
    if bullet := _BULLET.match(line):
        return Block(Kind.ITEM, line[bullet.end() :], 1, page)
    if is_question(line):
        return Block(Kind.HEADING, line, _QUESTION_LEVEL, page)
    if cells := field_cells(line):
        return Block(Kind.FIELD, line, page=page, cells=cells)
    if is_bold and _TITLE.fullmatch(line):
        return Block(Kind.HEADING, line, _BOLD_LEVEL, page)
    return None
