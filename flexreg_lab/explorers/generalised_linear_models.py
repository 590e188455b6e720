"""The explorers of chapter 4, Generalised linear models."""

import numpy as np
from scipy.special import expit, log_expit

from flexreg_lab.datasets import load_dataset
from flexreg_lab.explorers import Choice, Explorer, Frame, Panel, Slider, line, points

LENGTHS = np.geomspace(110, 1000, 60)


def irls() -> Explorer:
    """The steps of IRLS, for a Poisson regression of flaws on the log of a roll's length."""
    cloth = load_dataset("cloth")
    y = cloth.flaws.to_numpy(float)
    X, grid = (np.vander(np.log(x), 2, increasing=True) for x in (cloth.length, LENGTHS))

    def draw(start: float, step: int) -> Frame:
        following = np.array([np.log(start), 0])
        for _ in range(step + 1):
            beta = following
            mu = np.exp(X @ beta)
            z = X @ beta + (y - mu) / mu
            following = np.linalg.solve(X.T * mu @ X, X.T * mu @ z)
        working = [
            points(cloth.length, z, 6 * np.sqrt(mu / mu.max()), opacity=0.7),
            line(LENGTHS, grid @ beta, label="Current fit"),
            line(LENGTHS, grid @ following, colour="vermilion", dashed=True, label="Next fit"),
        ]
        counts = [points(cloth.length, y), line(LENGTHS, np.exp(grid @ beta))]
        ticks = {length: f"{length:.0f}" for length in (125.0, 250.0, 500.0, 1000.0)}
        xlabel = "Length of roll (m)"
        panels = [
            Panel(working, xlabel, "Working response z", xlog=True, xticks=ticks, ylim=(-1, 8)),
            Panel(counts, xlabel, "Flaws", xlog=True, xticks=ticks, ylim=(0, 45), height=200),
        ]
        deviance = 2 * np.sum(y * np.log(y / mu) - (y - mu))
        return Frame(panels, {"Deviance": f"{deviance:.3f}", "Slope": f"{beta[1]:.4f}"})

    return Explorer(
        draw,
        alt="Above, the working responses against length, with the current line and the weighted "
        "least squares line that will replace it. Below, the counts and the current mean. From a "
        "flat start the two lines come together in a few steps. A low start overshoots first.",
        start=Choice("Starting mean", [4, 9, 40], start=9),
        step=Slider("Steps taken", range(9), start=0),
    )


def separation() -> Explorer:
    """A logistic curve through invented data that a threshold may split perfectly."""
    x, grid = np.arange(-4.5, 5), np.linspace(-5, 5, 201)
    slopes = 10 ** (np.arange(-10, 11) / 10)
    ticks = {0.1: "0.1", 1: "1", 10: "10"}

    def draw(overlap: bool, slope: float) -> Frame:
        y = (x > 0) ^ (overlap & (abs(x) < 1))

        def deviance(b: float) -> float:
            return float(-2 * log_expit(np.where(y, b, -b) * x).sum())

        curve = [points(x, y, 4), line(grid, expit(slope * grid))]
        trace = [
            line(slopes, [deviance(b) for b in slopes], colour="ink", width=1.5),
            points(slope, deviance(slope), 5, colour="blue"),
        ]
        panels = [
            Panel(curve, "Covariate x", "Probability", ylim=(-0.05, 1.05), height=220),
            Panel(trace, "Slope", "Deviance", xlog=True, xticks=ticks, ylim=(-1, 22), height=190),
        ]
        return Frame(panels, {"Deviance": f"{deviance(slope):.3f}"})

    return Explorer(
        draw,
        alt="A logistic curve through ten zeros and ones, and its deviance against its slope. When "
        "all the zeros lie to the left of all the ones, the deviance falls towards zero as the "
        "curve becomes a step. When two points are swapped, the deviance has a minimum.",
        overlap=Choice("Zeros and ones", {"separated": False, "overlapping": True}),
        slope=Slider("Slope", slopes, start=1),
    )
