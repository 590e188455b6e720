"""Choosing the rows and the curves that a centile chart shows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from flexreg_lab.design.table import no_such_column
from flexreg_lab.fitting.predictor import CURVE_POINTS
from flexreg_lab.fitting.views import split_columns
from flexreg_lab.plots import centiles, house_style
from flexreg_lab.quantile.fit import QuantileFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_centiles(
    fit: QuantileFit, along: str | None, at: Mapping[str, Any], ax: "Axes | None"
) -> "Axes":
    frame = fit.frame
    for name in filter(None, [along, *at]):
        if name not in frame.columns:
            raise no_such_column(name, list(frame.columns))
    numeric, groups = split_columns(frame)
    choices = [name for name in numeric if name not in at]
    if along is None and len(choices) == 1:
        (along,) = choices
    if along is None or along not in choices:
        raise ValueError(
            f"A centile chart runs along one column of numbers. Name one of {choices}."
        )

    held = {name: value for name, value in (frame.typical() | dict(at)).items() if name != along}
    rows = np.ones(fit.n, bool)
    for name in set(groups) & set(held):
        rows &= np.asarray(frame.columns[name].values == held[name])
    column = frame.columns[along]
    x = column.values[rows] if rows.any() else column.values
    grid = column.as_given(np.linspace(x.min(), x.max(), CURVE_POINTS))
    curves = fit.predict({along: grid, **held}).reshape(CURVE_POINTS, -1)
    # Rows that differ in another numeric column do not belong on the same chart.
    rows &= len(numeric) == 1
    points = column.as_given(column.values[rows]), frame.response[rows]
    order = np.argsort(fit.levels.given)
    with house_style():
        labels = along, frame.formula.response.label
        return centiles.draw_centiles(
            ax, grid, curves[:, order], fit.levels.ascending, points, held, *labels
        )
