"""The things that a panel can show. Each takes arrays in the data's own units.

A missing value (NaN) leaves a gap.
"""

from dataclasses import dataclass, field
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from flexreg_lab.plots.style import COLOURS


class Style(TypedDict, total=False):
    """The options that marks share.

    `colour` is a name in `flexreg_lab.plots.style.COLOURS`, or "cycle" for one colour to each
    column of y. A mark with a `label` appears in the legend. `width` is in pixels.
    """

    colour: str
    label: str
    opacity: float
    width: float
    dashed: bool
    hollow: bool


@dataclass(frozen=True)
class Mark:
    """A shape that the renderer knows, with one row of `y` for each copy of it."""

    shape: str
    x: np.ndarray
    y: np.ndarray
    style: dict[str, Any]
    extras: dict[str, Any] = field(default_factory=dict)


def _mark(shape: str, x: ArrayLike, y: ArrayLike, style: Any, **extras: Any) -> Mark:
    if unknown := set(style) - set(Style.__annotations__):
        raise TypeError(f"Marks take {', '.join(Style.__annotations__)}, not {', '.join(unknown)}.")
    if style.get("colour", "cycle") not in {*COLOURS, "cycle"}:
        raise ValueError(f"There is no colour {style['colour']!r}. Use {', '.join(COLOURS)}.")
    xs, ys = np.atleast_1d(np.asarray(x, float)), np.atleast_2d(np.asarray(y, float).T)
    if shape != "image" and xs.shape != ys.shape[1:]:
        raise ValueError(f"x has shape {xs.shape}, so y needs {len(xs)} rows, not {ys.shape[1]}.")
    return Mark(shape, xs, ys, style, extras)


def _shades(values: ArrayLike, limits: tuple[float, float] | None, cmap: str) -> dict[str, Any]:
    numbers = np.asarray(values, float).ravel()
    low, high = limits or (np.nanmin(numbers), np.nanmax(numbers))
    shares = np.clip((numbers - low) / (high - low or 1), 0, 1)
    return {"shades": shares, "limits": (low, high), "cmap": cmap}


def points(
    x: ArrayLike,
    y: ArrayLike,
    size: ArrayLike = 3,
    values: ArrayLike | None = None,
    limits: tuple[float, float] | None = None,
    cmap: str = "viridis",
    **style: Unpack[Style],
) -> Mark:
    """Dots of radius `size` pixels (one size, or one each), coloured by `values` if given."""
    shades = {} if values is None else _shades(values, limits, cmap)
    sizes = np.broadcast_to(np.asarray(size, float), np.size(np.asarray(x)))
    return _mark("dots", x, y, {"colour": "grey", **style}, sizes=sizes, **shades)


def line(x: ArrayLike, y: ArrayLike, **style: Unpack[Style]) -> Mark:
    """A curve, or a family of curves if y is a matrix with one curve in each column."""
    return _mark("path", x, y, {"colour": "blue", "width": 2.5, **style})


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, **style: Unpack[Style]) -> Mark:
    """The region between two curves."""
    xs, low, high = np.broadcast_arrays(x, lower, upper)
    known = ~np.isnan(xs + low + high)
    xs, low, high = xs[known], low[known], high[known]
    defaults = {"colour": "blue", "opacity": 0.22, "width": 0}
    return _mark("area", np.r_[xs, xs[::-1]], np.r_[low, high[::-1]], {**defaults, **style})


def _join(*corners: ArrayLike) -> np.ndarray:
    """Many short paths as one, with a gap after each."""
    return np.column_stack(np.broadcast_arrays(*corners, np.nan)).ravel()


def bars(
    left: ArrayLike,
    right: ArrayLike,
    top: ArrayLike,
    bottom: ArrayLike = 0,
    **style: Unpack[Style],
) -> Mark:
    """Rectangles. For a histogram, pass `edges[:-1], edges[1:], heights`."""
    x0, x1, y0, y1 = np.broadcast_arrays(left, right, bottom, top)
    defaults = {"colour": "blue", "opacity": 0.4, "width": 1}
    return _mark("area", _join(x0, x0, x1, x1), _join(y0, y1, y1, y0), {**defaults, **style})


def steps(edges: ArrayLike, heights: ArrayLike, **style: Unpack[Style]) -> Mark:
    """A step function, with one more edge than it has heights."""
    return line(np.repeat(edges, 2)[1:-1], np.repeat(heights, 2, axis=0), **style)


def segments(
    x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, **style: Unpack[Style]
) -> Mark:
    """Straight lines from (x0, y0) to (x1, y1). An infinite end stops at the panel's edge."""
    x0, y0, x1, y1 = np.broadcast_arrays(x0, y0, x1, y1)
    return _mark("path", _join(x0, x1), _join(y0, y1), {"colour": "grey", "width": 1, **style})


def vline(x: ArrayLike, **style: Unpack[Style]) -> Mark:
    """Vertical reference lines."""
    style.setdefault("dashed", True)
    return segments(x, -np.inf, x, np.inf, **style)


def hline(y: ArrayLike, **style: Unpack[Style]) -> Mark:
    """Horizontal reference lines."""
    style.setdefault("dashed", True)
    return segments(-np.inf, y, np.inf, y, **style)


def rug(x: ArrayLike, **style: Unpack[Style]) -> Mark:
    """Short ticks along the foot of the panel."""
    foot = np.full(np.size(np.asarray(x)), -np.inf)
    return _mark("rug", x, foot, {"colour": "ink", "width": 1, **style})


def text(x: float, y: float, words: str, **style: Unpack[Style]) -> Mark:
    """Words centred on a point."""
    return _mark("text", x, y, {"colour": "ink", **style}, words=words)


def heatmap(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    limits: tuple[float, float] | None = None,
    cmap: str = "viridis",
    **style: Unpack[Style],
) -> Mark:
    """z[i, j] as a colour at (x[j], y[i]), on an even grid. `label` names the colour bar."""
    xs, ys, zs = (np.asarray(a, float) for a in (x, y, z))
    if zs.shape != (len(ys), len(xs)):
        raise ValueError(f"z needs shape (len(y), len(x)) = {len(ys), len(xs)}, not {zs.shape}.")
    edges = []
    for centres in (xs, ys):
        gaps = np.diff(centres)
        if len(gaps) == 0 or gaps[0] <= 0 or not np.allclose(gaps, gaps[0], rtol=1e-3, atol=0):
            raise ValueError("A heat map's x and y must increase in equal steps.")
        edges.append([centres[0] - gaps[0] / 2, centres[-1] + gaps[0] / 2])
    return _mark("image", edges[0], edges[1], style, columns=len(xs), **_shades(zs, limits, cmap))
