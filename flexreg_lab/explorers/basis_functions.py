"""The explorers of chapter 7, Basis functions."""

from functools import cache

import numpy as np

from flexreg_lab.bases import fourier, orthogonal_polynomial
from flexreg_lab.datasets import load_dataset
from flexreg_lab.explorers import Choice, Explorer, Frame, Panel, Slider, line, points


def dip(x: np.ndarray) -> np.ndarray:
    """A gentle slope with one narrow dip, at zero."""
    return 1 - x**3 - 2 * np.exp(-100 * x**2)


def dip_sample() -> tuple[np.ndarray, np.ndarray]:
    """The chapter's simulated data: `dip` at 101 even points, plus noise with an SD of 0.1."""
    x = np.linspace(-1, 1, 101)
    return x, dip(x) + np.random.default_rng(7).normal(0, 0.1, 101)


@cache
def _daily_means() -> tuple[np.ndarray, np.ndarray]:
    means = load_dataset("melbourne").groupby("day").max_temp.mean()
    return means.index.to_numpy(float), means.to_numpy()


def polynomial_degree() -> Explorer:
    """A polynomial fitted to the dip, as its degree rises."""
    x, y = dip_sample()
    grid = np.linspace(-1, 1, 801)

    def draw(degree: int, noisy: bool) -> Frame:
        response, basis = y if noisy else dip(x), orthogonal_polynomial(x, degree)
        curve = basis(grid) @ (basis(x).T @ response)
        marks = [
            points(x, response, 2.5),
            line(grid, dip(grid), colour="ink", width=1.5, dashed=True, label="Truth"),
            line(grid, curve, label="Polynomial"),
        ]
        errors = np.abs(curve - dip(grid))
        readouts = {
            "Error at the dip": f"{errors[len(grid) // 2]:.2f}",
            "Largest error beyond ±0.9": f"{errors[np.abs(grid) > 0.9].max():.2f}",
        }
        return Frame([Panel(marks, "x", "y", ylim=(-1.5, 3), height=340)], readouts)

    return Explorer(
        draw,
        alt="A polynomial fitted to a gentle slope with a narrow dip. At degree 10 it reaches only "
        "part of the way into the dip, and ripples on both sides. At degree 17 the ripples are "
        "shorter. By degree 40 it follows the dip, but with noisy data it shoots off at both ends.",
        degree=Slider("Degree r", range(1, 46), start=10),
        noisy=Choice("Data", {"with noise": True, "without noise": False}),
    )


def harmonics() -> Explorer:
    """A Fourier series, as harmonics are added: for a cycle, and for a curve that is not one."""

    def draw(count: int, seasonal: bool) -> Frame:
        x, y = _daily_means() if seasonal else dip_sample()
        basis = fourier(365 if seasonal else 2, count)
        beta = np.linalg.lstsq(basis(x), y)[0]
        grid = np.linspace(x[0], x[-1], 365)
        terms = basis(grid) * beta
        curve, waves = terms.sum(axis=1), terms[:, 1::2] + terms[:, 2::2]
        parts = [
            line(grid, waves[:, :4], colour="grey", width=1, label="First harmonics"),
            line(grid, waves[:, -1], colour="vermilion", width=2, label="Latest harmonic"),
        ]
        fit = [points(x, y, 2), line(grid, curve, label="Fit")]
        if seasonal:
            panels = [
                Panel(fit, "Day of the year", "Mean maximum (°C)", ylim=(11, 32)),
                Panel(parts, "Day of the year", "Wave (°C)", ylim=(-7, 7), height=180),
            ]
        else:
            panels = [
                Panel(fit, "x", "y", ylim=(-1.5, 2.5)),
                Panel(parts, "x", "Wave", ylim=(-0.7, 0.7), height=180),
            ]
        spread = np.linalg.norm(y - basis(x) @ beta) / np.sqrt(len(y) - len(beta))
        return Frame(panels, {"Parameters": len(beta), "Residual SD": f"{spread:.2f}"})

    return Explorer(
        draw,
        alt="A sum of waves fitted to Melbourne's temperatures through the year, above the "
        "separate waves. The first harmonic gives most of the cycle, the second makes it "
        "lopsided, and later ones add small wiggles. Fitted to the dip, the sum ripples, and is "
        "forced to the same value at both ends although the data there differ.",
        count=Slider("Harmonics K", range(1, 21), start=1),
        seasonal=Choice("Data", {"Melbourne": True, "the dip": False}),
    )
