"""Centile charts."""

from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.plots.fits import draw_points, labelled, panels
from flexreg_lab.plots.style import PALETTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LABELS = 13
LABEL_GAP = 0.06  # as a share of the plot's height


def draw_centiles(
    ax: "Axes | None",
    x: Any,
    curves: NDArray,
    levels: NDArray,
    points: tuple[Any, Any],
    held: Mapping[str, Any],
    xlabel: str,
    ylabel: str,
) -> "Axes":
    """`curves` has a column for each of the ascending `levels`. The shade deepens to the median."""
    axes, x, colour = ax or panels(1)[0], np.asarray(x), PALETTE[0]
    draw_points(axes, *points)
    for low, high, middle in zip(
        curves.T, curves.T[1:], levels[:-1] + np.diff(levels) / 2, strict=False
    ):
        shade = 0.06 + 0.5 * min(middle, 1 - middle)
        axes.fill_between(x, low, high, color=colour, alpha=shade, lw=0)
    thin = 1.2 if len(levels) <= MAX_LABELS else 0.5
    for level, curve in zip(levels, curves.T, strict=True):
        axes.plot(x, curve, color=colour, linewidth=2.4 if np.isclose(level, 0.5) else thin)
    axes.set_xlim(x[0], x[-1])

    stride = -(-len(levels) // MAX_LABELS)
    named = np.arange(np.abs(levels - 0.5).argmin() % stride, len(levels), stride)
    bottom, top = axes.get_ylim()
    heights = _apart(curves[-1, named], LABEL_GAP * (top - bottom))
    for place, height in zip(named, heights, strict=True):
        axes.annotate(
            f"{100 * levels[place]:.4g}%",
            (1, curves[-1, place]),
            (1.03, height),
            axes.get_yaxis_transform(),
            color=colour,
            fontsize="small",
            va="center",
            arrowprops={
                "arrowstyle": "-",
                "color": colour,
                "lw": 0.6,
                "relpos": (0, 0.5),
                "shrinkA": 0,
                "shrinkB": 0,
            },
        )
    # No-break spaces keep each setting on one line.
    settings = [f"{name} = {_shown(value)}".replace(" ", "\xa0") for name, value in held.items()]
    axes.set_title(fill(", ".join(settings), 55).replace("\xa0", " "), parse_math=False)
    return labelled(axes, xlabel, ylabel)


def _shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _apart(heights: NDArray, gap: float) -> NDArray:
    """The nearest heights, in the same order, that are at least `gap` apart."""
    from scipy.optimize import isotonic_regression

    order, steps = np.argsort(heights), gap * np.arange(len(heights))
    return (isotonic_regression(heights[order] - steps).x + steps)[np.argsort(order)]
