"""The report's figures, drawn from stored results alone."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from holoqa.paper.records import Record

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BLUE, _ORANGE, _GREEN, _GREY, _SKY = "#0072b2", "#d55e00", "#009e73", "#666666", "#56b4e9"
_ARM_COLOURS = {"baseline": _GREY, "word-only": _GREEN, "paper": _ORANGE, "holographic": _BLUE}
_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "holoqa",
    "text.parse_math": False,  # "$" is a word
}


def data_uri(draw: Callable[[], Figure]) -> str:
    """Draw a figure as an SVG image that needs no file."""
    svg = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def cosines(result: Record) -> Figure:
    """Histograms of the cosines in each space."""
    figure, (axes,) = _panels(1, 3)
    for (name, space), colour in zip(
        result["spaces"].items(), (_GREY, _ORANGE, _BLUE), strict=True
    ):
        axes.stairs(space["histogram"], result["edges"], label=name, color=colour, linewidth=1.5)
    axes.axvline(0.25, color="black", linestyle=":", label="The paper's threshold")
    axes.set(xlabel="Cosine", ylabel="Pairs (%)", xlim=(-0.5, 1))
    axes.legend()
    return figure


def fates(spaces: Record, names: Sequence[str]) -> Figure:
    """A stacked bar for each space."""
    figure, (axes,) = _panels(1, 3)
    left = np.zeros(len(spaces))
    for name, colour in zip(names, (_BLUE, _SKY, _ORANGE), strict=True):
        shares = [space[name] for space in spaces.values()]
        axes.barh(list(spaces), shares, left=left, label=name, color=colour)
        left += shares
    axes.set(xlabel="Neighbours (%)", xlim=(0, 100))
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=len(names))
    return figure


def neighbourhood(spaces: Record) -> Figure:
    """One word's neighbours in each space, the first of which is uncompressed."""
    figure, panels = _panels(len(spaces), 3.6)
    before, *after = (set(space["words"]) for space in spaces.values())
    for index, (axes, (name, space)) in enumerate(zip(panels, spaces.items(), strict=True)):
        stable = before if index else set.intersection(*after)
        points = np.array(space["points"])
        points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
        axes.scatter(*points[0], s=160, facecolors="none", edgecolors="black")
        for word, point, height in zip(space["words"], points, _apart(points[:, 1]), strict=True):
            colour = _BLUE if word in stable else _ORANGE
            axes.scatter(*point, s=16, color=colour)
            line = {"arrowstyle": "-", "color": "#cccccc", "linewidth": 0.6, "relpos": (0, 0.5)}
            place = point[0] + 0.12, height
            axes.annotate(word, point, place, color=colour, va="center", size=9, arrowprops=line)
        axes.set(title=name, xticks=[], yticks=[], xlim=(-0.1, 1.9), ylim=(-0.25, 1.25))
        axes.spines[:].set(visible=True, color="#cccccc")
    return figure


def recovery(result: Record, parts: Mapping[str, str]) -> Figure:
    """Accuracy against the number of slots, a panel for each part of a token."""
    figure, panels = _panels(len(parts), 3)
    places = range(len(result["slots"]))
    for axes, (part, title) in zip(panels, parts.items(), strict=True):
        for (name, space), colour in zip(result["spaces"].items(), (_ORANGE, _BLUE), strict=True):
            axes.plot(places, np.array(space[part], float), "o-", label=name, color=colour)
        axes.set_xticks(places, map(str, result["slots"]))
        axes.set(title=title.capitalize(), xlabel="Slots beside the word", ylim=(0, 105))
    panels[0].set_ylabel("Recovered (%)")
    panels[0].legend(loc="lower left")
    return figure


def curves(logs: Mapping[str, Sequence[Sequence[Record]]]) -> Figure:
    """Dev F1 and training loss by epoch, from each arm's logs."""
    figure, panels = _panels(2, 3.2)
    for axes, key, title in zip(panels, ("f1", "loss"), ("Dev F1", "Training loss"), strict=True):
        for name, runs in logs.items():
            for index, log in enumerate(runs):
                x, y = (np.array([one.get(k) for one in log], float) for k in ("epoch", key))
                axes.plot(x, y, ".-", color=_ARM_COLOURS[name], label=None if index else name)
        axes.set(xlabel="Epoch", ylabel=title)
    panels[0].legend()
    return figure


def differences(rows: Sequence[Record], metric: str) -> Figure:
    """Each difference with its interval, over the band that seeds alone would give."""
    figure, (axes,) = _panels(1, 0.9 + 0.3 * len(rows))
    for place, row in enumerate(rows):
        if margin := row["seed_margin"]:
            axes.barh(place, 2 * margin, left=-margin, height=0.7, color="#e4e4e4")
        axes.plot(row["interval"], [place, place], color=_BLUE)
        axes.plot(row["difference"], place, "o", color=_BLUE)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.set_yticks(range(len(rows)), ["{name} - {against}".format_map(row) for row in rows])
    axes.set(xlabel=f"{metric}, difference in points", ylim=(len(rows) - 0.5, -0.5))
    return figure


def _panels(n_panels: int, height: float) -> tuple[Figure, Any]:
    figure = Figure((9.5, height), layout="constrained")
    return figure, figure.subplots(1, n_panels, squeeze=False)[0]


def _apart(heights: np.ndarray, gap: float = 0.075) -> np.ndarray:
    """Move labels up and down until none is within ``gap`` of another."""
    order, steps = heights.argsort(), gap * np.arange(len(heights))
    slack = heights[order] - steps
    upward, downward = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    return ((upward + downward) / 2 + steps)[order.argsort()]
