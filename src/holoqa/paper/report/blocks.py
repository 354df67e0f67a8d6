"""What a report is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from holoqa.paper.records import Record


@dataclass(frozen=True)
class Table:
    """Cells of text under a caption."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """Return the caption and the table."""
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
        return f"{self.caption}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in cells)


@dataclass(frozen=True)
class Plot:
    """A figure, drawn when the page is."""

    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    """One question and the evidence on it.

    :param used: The data, vectors and so on behind it.
    """

    title: str
    used: Record
    tables: Sequence[Table]
    plots: Sequence[Plot] = field(default_factory=list)

    @property
    def provenance(self) -> str:
        """``used`` as a sentence."""
        return "Used: " + "; ".join(f"{name}: {value}" for name, value in self.used.items()) + "."

    def markdown(self) -> str:
        """Return everything but the plots."""
        tables = (table.markdown() for table in self.tables if table.rows)
        return "\n\n".join([f"### {self.title}", self.provenance, *tables])


def cell(value: float | None, style: str = ".1f", unit: str = "") -> str:
    """Format a number, or leave the cell empty."""
    return "" if value is None else f"{value:{style}}{unit}"
