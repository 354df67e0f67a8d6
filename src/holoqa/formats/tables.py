"""Turn a grid of cells into rows that know their column names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from holoqa.text.blocks import Anchor, Block, Cell, Kind


@dataclass(frozen=True, slots=True)
class GridCell:
    """A cell as a file gives it. One that is merged is given once, where it begins, as in HTML.

    :param text: As it is shown, with no white space at either end; it may be empty.
    :param is_header: Whether the file marks it as one.
    :param anchors: As for a block.
    """

    text: str
    is_header: bool = False
    n_rows: int = 1
    n_columns: int = 1
    anchors: tuple[Anchor, ...] = ()


def table_blocks(
    grid: Sequence[Sequence[GridCell]], caption: str = "", page: int | None = None
) -> Iterator[Block]:
    """Yield a table's rows, and any titles and notes that share its grid."""
    header, *rows = grid
    for row in rows:
        text, cells, anchors = "", [], []
        for label, cell in zip(header, row, strict=False):
            if cell.text:
                text += " | " if text else ""
                cells.append(Cell(label.text, len(text), len(text) + len(cell.text)))
                anchors += [a._replace(position=a.position + len(text)) for a in cell.anchors]
                text += cell.text
        if text:
            yield Block(
                Kind.ROW, text, page=page, cells=(*cells,), caption=caption, anchors=(*anchors,)
            )
