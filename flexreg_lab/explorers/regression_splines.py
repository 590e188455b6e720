"""The explorers of chapter 8, Regression splines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flexreg_lab.bases import bspline
from flexreg_lab.datasets import load_dataset
from flexreg_lab.explorers import Choice, Explorer, Frame, Panel, Slider, line, points, rug, vline
from flexreg_lab.explorers.marks import Mark


def oak_samples() -> pd.DataFrame:
    """The radiocarbon data's 49 samples that are between 2000 and 3000 years old."""
    return load_dataset("radiocarbon").query("2000 < cal_age < 3000")


def oak_panel(marks: Sequence[Mark]) -> Panel:
    """Marks on the axes that suit those samples."""
    labels = "Calendar age (years)", "Radiocarbon age (years)"
    return Panel(marks, *labels, xlim=(2000, 3000), ylim=(2000, 2950), height=330)


def fit_spline(knots: np.ndarray, degree: int, grid: np.ndarray) -> tuple[np.ndarray, float]:
    """A regression spline for the oak samples: its curve on a grid, and its residual SD."""
    oak, basis = oak_samples(), bspline(knots, degree)
    matrix, y = basis(oak.cal_age.to_numpy(float)), oak.rc_age.to_numpy(float)
    beta = np.linalg.lstsq(matrix, y)[0]
    spread = np.linalg.norm(y - matrix @ beta) / np.sqrt(len(y) - len(beta))
    return basis(grid) @ beta, float(spread)


def degree_and_knots() -> Explorer:
    """A regression spline for the radiocarbon data, as its degree and its knots change."""
    oak = oak_samples()
    ends = oak.cal_age.min(), oak.cal_age.max()
    grid = np.linspace(*ends, 961)

    def draw(degree: int, count: int) -> Frame:
        knots = np.linspace(*ends, count)
        curve, spread = fit_spline(knots, degree, grid)
        marks = [
            points(oak.cal_age, oak.rc_age, label="Samples"),
            line(grid, curve, label="Spline"),
            rug(knots, colour="vermilion", width=2, label="Knots"),
        ]
        readouts = {"Parameters": f"{count + degree - 1}", "Residual SD (years)": f"{spread:.1f}"}
        return Frame([oak_panel(marks)], readouts)

    return Explorer(
        draw,
        alt="A spline through the radiocarbon data. Degree 0 gives steps, degree 1 joined lines, "
        "and degrees 2 and 3 smooth curves. With 3 knots the spline misses both sharp rises; "
        "with 15 it follows them; with 31 it also follows single points.",
        degree=Choice("Degree r", range(4), start=3),
        count=Slider("Knots", range(3, 32), start=9),
    )


def bspline_basis() -> Explorer:
    """The B-splines on even knots, with the middle one built from two of lower degree."""
    grid = np.linspace(0, 1, 601)

    def draw(degree: int, count: int) -> Frame:
        knots = np.linspace(0, 1, count)
        functions = bspline(knots, degree)(grid)
        j = functions.shape[1] // 2
        marks = [vline(knots, opacity=0.5), line(grid, functions, colour="grey", width=1)]
        marks.append(line(grid, functions[:, j], width=3.5, label="One B-spline"))
        if degree > 0:
            lower = bspline(knots, degree - 1)(grid)
            knots_past_start = grid * (count - 1) - (j - degree)
            rising = lower[:, j - 1] * knots_past_start / degree
            falling = lower[:, j] * (degree + 1 - knots_past_start) / degree
            marks += [
                line(grid, rising, colour="vermilion", width=2, dashed=True, label="First term"),
                line(grid, falling, colour="green", width=2, dashed=True, label="Second term"),
            ]
        marks.append(line(grid, functions.sum(axis=1), colour="ink", width=1, label="Sum of all"))
        panel = Panel(marks, "x", "Value of the basis function", xlim=(0, 1), ylim=(0, 1.08))
        readouts = {"Functions": functions.shape[1], "Intervals that each one spans": degree + 1}
        return Frame([panel], readouts)

    return Explorer(
        draw,
        alt="A row of identical, overlapping B-splines whose sum is 1 everywhere. As the degree "
        "rises from 0 to 3 they change from boxes to triangles to wider, lower, smoother bumps. "
        "One is highlighted, with the two terms of the recursion that add up to it.",
        degree=Slider("Degree r", range(4), start=3),
        count=Slider("Knots", range(5, 16), start=8),
    )
