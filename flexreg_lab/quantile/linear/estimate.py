"""`quantile_regression`: from a formula and a table to the exact minimiser of the check loss."""

import warnings
from typing import Any

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.design import Model, build_model, read_model
from flexreg_lab.fitting import ConvergenceWarning
from flexreg_lab.fitting.threads import one_blas_thread
from flexreg_lab.quantile.levels import read_levels
from flexreg_lab.quantile.linear.exact import Optimum, Sample, minimise, separately
from flexreg_lab.quantile.linear.fit import QuantileRegressionFit
from flexreg_lab.quantile.linear.matrices import quickest

MAX_JOINT_COEFFICIENTS = 3000


def quantile_regression(
    formula: str, data: Any, tau: Any = 0.5, weights: Any = None, *, noncrossing: bool = True
) -> QuantileRegressionFit:
    """Fit the τ-quantile of y as Xβ, by minimising Σ wᵢ ρ(yᵢ − xᵢᵀβ) exactly.

    Parameters
    ----------
    formula
        Such as ``"y ~ bs(x, df=10) + group"``. For penalised smooths, use `quantile_gam`.
    data
        A pandas or Polars DataFrame, or a dict of columns. Rows with a missing value are dropped.
    tau
        A level strictly between 0 and 1, or a list of levels.
    weights
        A vector or a column's name. A row's loss is multiplied by its weight.
    noncrossing
        If the levels' separate fits cross at any row, fit them jointly so that they do not, and
        sort them wherever they cross at new rows. False gives the separate fits as they are.

    Examples
    --------
    >>> from flexreg_lab import load_dataset
    >>> fit = quantile_regression("food ~ income", load_dataset("engel"), tau=[0.5, 0.9])
    >>> fit.coefficients.round(3)
    tau           0.5     0.9
    Intercept  81.482  67.351
    income      0.560   0.686
    >>> fit.predict({"income": [1000]}).round()
    array([[642., 754.]])
    """
    frame = read_model(formula, data, weights)
    if frame.formula.smooths:
        raise ValueError(
            f"{frame.formula.smooths[0].label} is a penalised smooth, which quantile_gam fits. "
            "For a spline of fixed size here, write bs(x, df=10) or ns(x, df=4)."
        )
    y, levels = frame.response - frame.rows.offset, read_levels(tau, frame.weights)
    with one_blas_thread():
        model = build_model(frame)
        centre, shift = _centre(model, y)
        sample = Sample(quickest(model.matrix), y - centre, frame.weights)
        optimum = separately(sample, levels.ascending)
        if joint := bool(noncrossing) and _cross(sample, optimum):
            _require_room(len(levels), model.design.size)
            optimum = minimise(sample, levels.ascending, guarded=sample.matrix)
    if not optimum.converged:
        warnings.warn(
            "The solver could not prove that it had found the minimum. Look for a covariate with "
            "an extreme value, or for terms that are nearly collinear.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return QuantileRegressionFit(
        frame, levels, bool(noncrossing), model.design, sample, shift, optimum, joint
    )


def _centre(model: Model, y: Array) -> tuple[float, Array]:
    """A middling y, and the coefficients of that constant. Removing it saves digits."""
    size = model.design.size
    sums = model.products[:size, size]
    one = np.linalg.solve(model.products[:size, :size], sums)
    has_constant = abs(sums @ one / len(y) - 1) < 1e-13 and np.allclose(
        model.matrix.take(np.arange(0, len(y), 1 + len(y) // 100)) @ one, 1, rtol=0, atol=1e-13
    )
    centre = float(np.median(y[:: 1 + len(y) // 1000])) if has_constant else 0.0
    return centre, centre * one


def _cross(sample: Sample, optimum: Optimum) -> bool:
    differences = np.diff(optimum.coefficients, axis=0)
    return any((sample.matrix @ step).min() < -sample.rounding for step in differences)


def _require_room(n_levels: int, size: int) -> None:
    if n_levels * size > MAX_JOINT_COEFFICIENTS:
        raise ValueError(
            f"The curves cross, and fitting {n_levels} levels jointly takes {n_levels * size} "
            f"coefficients, where the limit is {MAX_JOINT_COEFFICIENTS}. Use fewer levels or "
            "terms, or noncrossing=False."
        )
