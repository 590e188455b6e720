"""Densities, local regression and loess, against KDEpy, KernSmooth, sm and R's loess."""

import numpy as np
import pandas as pd
from harness import Job, Python, R

import flexreg_lab as fl

POINTS, GRID = np.linspace(-7, 7, 1024), np.linspace(0, 1, 401)
SIZES = (100, 10_000, 1_000_000)


def simulated(rng: np.random.Generator, n: int) -> pd.DataFrame:
    x, v = rng.uniform(size=(2, n))
    noise = rng.normal(0, 0.3, n)
    y = np.sin(8 * x) + noise
    return pd.DataFrame({"x": x, "v": v, "z": rng.normal(size=n), "y": y, "height": y + v**2})


def kdepy(data: pd.DataFrame, rule: str) -> np.ndarray:
    from KDEpy import FFTKDE

    return FFTKDE(bw=rule).fit(data["z"].to_numpy()).evaluate(POINTS)


def density(rows: int) -> Job:
    peers: dict[str, Python | R] = {
        "KDEpy": Python(lambda data: kdepy(data, "silverman")),
        "R density": R("", 'density(data$z, "SJ", n = 1024, from = -7, to = 7)$y'),
    }
    ours = Python(lambda data: fl.kde(data["z"]).predict(POINTS))
    return Job("density, automatic bandwidth", rows, simulated, ours, peers)


def local_linear(rows: int) -> Job:
    call = "locpoly(data$x, data$y, bandwidth = 0.02, range.x = c(0, 1), truncate = FALSE)$y"
    ours = Python(lambda data: fl.local_regression("y ~ x", data, 0.02).predict(GRID))
    peers: dict[str, Python | R] = {"KernSmooth locpoly": R("library(KernSmooth)", call)}
    return Job("local linear, given h", rows, simulated, ours, peers, target=1)


def cross_validated(rows: int) -> Job:
    """Above 500 rows sm bins the data, and leaves out a bin at a time."""
    peer = R("suppressWarnings(library(sm))", 'h.select(data$x, data$y, method = "cv")')
    ours = Python(lambda data: fl.local_regression("y ~ x", data).bandwidth)
    return Job("local linear, cross-validation", rows, simulated, ours, {"sm h.select": peer})


def loess(name: str, rows: int, formula: str, robust: bool = False, exact: bool = False) -> Job:
    """Both give the fitted values. R is spared its statistics, and by default interpolates."""
    family = "symmetric" if robust else "gaussian"
    surface = "direct" if exact else "interpolate"
    options = f'family = "{family}", surface = "{surface}", statistics = "none"'
    call = f"fitted(loess({formula}, data, {options}))"
    ours = Python(
        lambda data: fl.loess(formula, data, robust=robust).fitted, lambda fit, _: fit[:1000]
    )
    return Job(name, rows, simulated, ours, {"R loess": R("", call, "head(fit, 1000)")})


JOBS = [
    *(job(rows) for job in (density, local_linear, cross_validated) for rows in SIZES),
    *(loess("loess", rows, "y ~ x") for rows in SIZES),
    loess("loess, robust", 10_000, "y ~ x", robust=True),
    loess("loess, surface", 10_000, "height ~ x + v"),
    loess("loess, against R's exact fit", 10_000, "y ~ x", exact=True),
    loess("loess, surface, against R's exact fit", 10_000, "height ~ x + v", exact=True),
]
