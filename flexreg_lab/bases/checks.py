"""Checks on the numbers that define a basis."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flexreg_lab.bases.band import Array

MAX_FUNCTIONS = 5000


def whole_number(value: Any, name: str, least: int) -> int:
    if not isinstance(value, Real) or not float(value).is_integer() or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if float(value) > MAX_FUNCTIONS:
        raise ValueError(f"{name} is {value}, and the limit is {MAX_FUNCTIONS}.")
    return int(float(value))


def checked_knots(knots: ArrayLike) -> Array:
    values = np.array(knots, dtype=float)
    if values.ndim != 1 or len(values) < 2:
        raise ValueError("knots must list at least two positions, since they count both ends.")
    if not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        raise ValueError("knots must be finite and strictly increasing.")
    whole_number(len(values), "The number of knots", 2)
    return values
