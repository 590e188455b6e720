"""The explorers of chapter 11, Additive models and GAMs."""

from functools import cache

import numpy as np
import pandas as pd

from flexreg_lab.additive import gam
from flexreg_lab.additive.fit import GamFit
from flexreg_lab.datasets import load_dataset
from flexreg_lab.explorers import Choice, Explorer, Frame, Panel, Slider, heatmap, line, points

COVARIATES = {
    "log_depth": "Log depth (m)",
    "latitude": "Latitude (°)",
    "longitude": "Longitude (°)",
}
N_SWEEPS = 40
SURVEYS = {
    "reef": ("score1", "Catch score", (-0.5, 2.0)),
    "mackerel": ("log_density", "Log density", (0.0, 6.0)),
}
REACH = {"reef": 0.16, "mackerel": 0.07}  # how far a map extends past the samples, over its side


@cache
def _survey(name: str) -> pd.DataFrame:
    data = load_dataset(name)
    if name == "mackerel":
        data["longitude"], data["log_depth"] = -data.longitude_west, np.log(data.depth)
        data["log_density"] = np.log(data.density)
    return data


@cache
def _joint_effects() -> tuple[np.ndarray, list[np.ndarray]]:
    """The joint fit's three effects at the data, and each term's smoother at the same λ."""
    eggs, term = _survey("mackerel"), 's({}, bs="ps", k=10)'
    fit = gam("log_density ~ " + " + ".join(map(term.format, COVARIATES)), eggs)
    effects = [fit.partial_effect(f"s({name})", eggs).estimate for name in COVARIATES]
    smoothers = []
    for name, lam in zip(COVARIATES, fit.penalties, strict=True):
        alone = gam(f'log_density ~ s({name}, bs="ps", k=10, penalty={lam})', eggs)
        X = alone.model_matrix().to_numpy()
        smoothers.append(X @ alone.covariance.to_numpy() @ X.T / alone.scale)
    return np.array(effects), smoothers


@cache
def _backfit(order: tuple[int, ...]) -> list[np.ndarray]:
    """The three effects at the start, and after each update."""
    y, smoothers = _survey("mackerel").log_density.to_numpy(), _joint_effects()[1]
    history = [np.zeros((len(order), len(y)))]
    for j in order * N_SWEEPS:
        effects = history[-1].copy()
        effects[j] = smoothers[j] @ (y - y.mean() - effects.sum(axis=0) + effects[j])
        history.append(effects)
    return history


def backfitting() -> Explorer:
    """Backfitting three smooths to the mackerel data, one update at a time."""
    eggs = _survey("mackerel")
    updates = [*range(10), *(3 * sweep for sweep in (4, 5, 7, 10, 15, 20, 30, N_SWEEPS))]

    def draw(order: tuple[int, ...], update: int) -> Frame:
        target, history = _joint_effects()[0], _backfit(order)
        effects = history[update]
        residuals = eggs.log_density.to_numpy() - eggs.log_density.mean() - effects.sum(axis=0)
        panels = []
        for j, (name, label) in enumerate(COVARIATES.items()):
            x, rows = np.unique(eggs[name], return_index=True)
            is_latest = update > 0 and order[(update - 1) % 3] == j
            marks = [
                points(eggs[name], effects[j] + residuals, 1.8, opacity=0.5),
                line(x, target[j, rows], colour="vermilion", width=2, dashed=True),
                line(x, effects[j, rows]),
            ]
            title = "Just updated" if is_latest else "Held fixed"
            panels.append(
                Panel(marks, label, "Effect", title=title, ylim=(-4.5, 4), height=210, half=True)
            )
        sweeps = np.arange(len(history)) / 3
        gaps = np.abs(np.array(history) - target).max(axis=(1, 2))
        trace = [
            line(sweeps, gaps, colour="ink", width=1.5),
            points(sweeps[update], gaps[update], 5, colour="blue"),
        ]
        panels.append(
            Panel(
                trace, "Sweeps", "Largest gap", title="Progress", ylog=True, height=210, half=True
            )
        )
        return Frame(panels, {"Residual sum of squares": f"{residuals @ residuals:.1f}"})

    return Explorer(
        draw,
        alt="Three panels show the partial residuals and the current curve for log depth, latitude "
        "and longitude. The curves start flat, and with each update move towards the dashed joint "
        "fit. A fourth shows the largest gap falling by the same factor in each sweep.",
        order=Choice("Start with", {"depth": (0, 1, 2), "longitude": (2, 1, 0)}),
        update=Slider("Updates", updates, start=1),
    )


@cache
def _map_grid(survey: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A square grid over a survey, and which of its cells are far from every sample."""
    sites = _survey(survey)[["latitude", "longitude"]]
    axes = [np.linspace(sites[name].min(), sites[name].max(), 36) for name in sites]
    grid = pd.MultiIndex.from_product(axes, names=list(sites)).to_frame(index=False)
    offsets = (grid.to_numpy()[:, None] - sites.to_numpy()) / np.ptp(sites.to_numpy(), axis=0)
    return grid, np.linalg.norm(offsets, axis=2).min(axis=1) > REACH[survey]


def _map(survey: str, fit: GamFit, unit: float = 1, title: str = "") -> Panel:
    """A surface in `longitude` and `v`, which is the latitude times `unit`."""
    (grid, far), data, (_, label, limits) = _map_grid(survey), _survey(survey), SURVEYS[survey]
    east, north = grid.longitude.unique(), grid.latitude.unique()
    heights = np.where(far, np.nan, fit.predict(grid.assign(v=unit * grid.latitude)))
    marks = [
        heatmap(east, north, heights.reshape(len(north), -1), limits, label=label),
        points(data.longitude, data.latitude, 1, colour="ink", opacity=0.6),
    ]
    aspect = 1.0 if title else 0.7
    return Panel(
        marks, "Longitude (°)", "Latitude (°)", title=title, half=bool(title), aspect=aspect
    )


def tensor_penalties() -> Explorer:
    """A tensor product surface for the reef, with one penalty for each direction."""
    reef = _survey("reef").assign(v=lambda rows: rows.latitude)
    lams = 10.0 ** np.arange(-6, 2)

    def draw(across: float, along: float) -> Frame:
        fit = gam(f"score1 ~ te(longitude, v, k=6, penalty=[{across}, {along}])", reef)
        return Frame([_map("reef", fit)], {"Effective degrees of freedom": f"{fit.edf:.1f}"})

    return Explorer(
        draw,
        alt="A map of the fitted catch score, which falls from west to east. Raising the penalty "
        "for longitude straightens the surface from west to east, and raising that for latitude "
        "straightens it from south to north. With both high, four degrees of freedom are left.",
        across=Slider("λ for longitude", lams, start=1e-3),
        along=Slider("λ for latitude", lams, start=1e-3),
    )


def units() -> Explorer:
    """A thin plate spline and a tensor product, as latitude is measured in other units."""

    def draw(survey: str, unit: float) -> Frame:
        data = _survey(survey).assign(v=lambda rows: unit * rows.latitude)
        terms = {"Thin plate": "s(longitude, v, k=49)", "Tensor product": "te(longitude, v, k=7)"}
        fits = {name: gam(f"{SURVEYS[survey][0]} ~ {term}", data) for name, term in terms.items()}
        return Frame(
            [_map(survey, fit, unit, name) for name, fit in fits.items()],
            {f"{name} edf": f"{fit.edf:.1f}" for name, fit in fits.items()},
        )

    return Explorer(
        draw,
        alt="Two maps of the same survey. As latitude is multiplied by a large or a small number, "
        "the thin plate surface is smeared into stripes. The tensor product surface never changes.",
        survey=Choice("Survey", ["mackerel", "reef"]),
        unit=Slider("Multiply latitude by", [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], start=1),
    )
