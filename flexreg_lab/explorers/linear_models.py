"""The explorers of chapter 2, Linear models."""

import numpy as np

from flexreg_lab.datasets import load_dataset
from flexreg_lab.explorers import (
    Choice,
    Explorer,
    Frame,
    Panel,
    Slider,
    band,
    hline,
    line,
    points,
    segments,
)

INCOMES = np.linspace(200, 5200, 51)
INCOME, INCOME_LIMITS = "Income (francs)", (0, 5200)
FOOD = "Food spending (francs)"


def _design(incomes: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(incomes)), incomes])


def leverage() -> Explorer:
    """The least squares line for Engel's data, as the richest household is moved about."""
    others = load_dataset("engel").sort_values("income").iloc[:-1]

    def draw(income: float, food: float) -> Frame:
        X, y = _design(np.append(others.income, income)), np.append(others.food, food)
        gram_inverse, ends = np.linalg.inv(X.T @ X), _design(INCOMES[[0, -1]])
        beta, without = gram_inverse @ X.T @ y, np.linalg.lstsq(X[:-1], y[:-1])[0]
        leverages, fitted = np.sum(X @ gram_inverse * X, axis=1), X[-1] @ beta
        marks = [
            points(others.income, others.food, 2),
            line(ends[:, 1], ends @ without, colour="ink", width=1.5, dashed=True, label="Without"),
            line(ends[:, 1], ends @ beta, label="With the household"),
            segments(income, food, income, fitted, colour="vermilion", width=1.5),
            points(income, food, 6, colour="vermilion"),
        ]
        below = [
            points(others.income, leverages[:-1], 2),
            points(income, leverages[-1], 6, colour="vermilion"),
        ]
        panels = [
            Panel(marks, INCOME, FOOD, xlim=INCOME_LIMITS, ylim=(-100, 3600)),
            Panel(below, INCOME, "Leverage", xlim=INCOME_LIMITS, ylim=(-0.02, 0.3), height=170),
        ]
        readouts = {"Leverage": f"{leverages[-1]:.3f}", "Slope": f"{beta[1]:.3f}"}
        return Frame(panels, {**readouts, "Its fitted value": round(fitted)})

    return Explorer(
        draw,
        alt="Food spending against income, with one household that can be moved. At a typical "
        "income, its spending hardly moves the least squares line. At a high income it tilts the "
        "line. A second panel shows its leverage, which depends on its income alone.",
        income=Slider("Its income", np.arange(500, 5001, 500), start=5000),
        food=Slider("Its food spending", np.arange(200, 3401, 200), start=1800),
    )


def weights() -> Explorer:
    """Weighted least squares for Engel's data, with a variance that is a power of income."""
    engel = load_dataset("engel").sort_values("income")

    def draw(richest: bool, power: float) -> Frame:
        used = engel if richest else engel.iloc[:-1]
        x, y = used.income.to_numpy(), used.food.to_numpy()
        spread = x ** (power / 2)
        beta, [rss], *_ = np.linalg.lstsq(_design(x) / spread[:, None], y / spread)
        sigma = np.sqrt(rss / (len(y) - 2))
        centre, reach = _design(INCOMES) @ beta, 2 * sigma * INCOMES ** (power / 2)
        marks = [
            band(INCOMES, centre - reach, centre + reach, label="± 2 standard deviations"),
            points(x, y, 2),
            line(INCOMES, centre, label="Fit"),
        ]
        below = [hline([-2, 2]), points(x, (y - _design(x) @ beta) / (sigma * spread), 2)]
        panels = [
            Panel(marks, INCOME, FOOD, xlim=INCOME_LIMITS, ylim=(0, 3600)),
            Panel(below, INCOME, "Residual / SD", xlim=INCOME_LIMITS, ylim=(-7, 7), height=190),
        ]
        return Frame(panels, {"Slope": f"{beta[1]:.3f}"})

    return Explorer(
        draw,
        alt="A weighted least squares line through food spending against income, with a band of "
        "two standard deviations. As the power rises from 0 to 2 the band becomes a fan that "
        "matches the points, the line steepens, and the scaled residuals below become even.",
        richest=Choice("Richest household", {"kept": True, "left out": False}),
        power=Slider("Power of income", np.arange(17) / 4, start=0),
    )
