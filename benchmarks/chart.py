"""Draw accuracy against latency."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter


@dataclass(frozen=True)
class Point:
    milliseconds: float
    f1: float
    is_ours: bool


def draw(points: dict[str, Point], n_questions: int, path: Path) -> None:
    """Write the chart to ``path``."""
    figure = Figure((6.4, 3), layout="constrained")
    axes = figure.subplots()
    for place, (name, point) in enumerate(points.items()):
        colour, is_below = "#0b6e4f" if point.is_ours else "#666666", place % 2
        axes.scatter(point.milliseconds, point.f1, 60, colour, zorder=2)
        axes.annotate(
            f"{name}\n{point.milliseconds:.1f} ms, {point.f1:.1f} F1",
            (point.milliseconds, point.f1),
            (0, -9 if is_below else 9),
            textcoords="offset points",
            ha="center",
            va="top" if is_below else "bottom",
            color=colour,
            size=9,
        )
    axes.set(xscale="log", xlabel="Mean milliseconds, text in to answer out (log scale)")
    axes.set(ylabel=f"F1 on {n_questions:,} dev questions", ylim=(78, 96))
    axes.margins(x=0.2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "holoqa"}):
        figure.savefig(path, metadata={"Date": None})
