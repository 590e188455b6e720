"""The quantile levels τ, and the loss that defines a quantile."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array, Index

MAX_LEVELS = 999


def check_loss(residuals: Any, tau: Any) -> Array:
    """ρ(r) = τr above zero and (τ − 1)r below. The τ-quantile minimises its mean.

    >>> check_loss([-2, 0, 2], 0.75)
    array([0.5, 0. , 1.5])
    """
    residuals, tau = np.asarray(residuals, float), np.asarray(tau, float)
    return np.maximum((tau - 1) * residuals, tau * residuals)


@dataclass(frozen=True, eq=False)
class Levels:
    """Levels are worked on in `ascending` order, and shown in the order that the user gave."""

    ascending: Array
    places: Index
    is_list: bool

    def __len__(self) -> int:
        return len(self.ascending)

    @property
    def given(self) -> Array:
        return self.ascending[self.places]

    def as_given(self, values: NDArray) -> Any:
        """Put the last axis in the user's order, or drop it if they gave a single number."""
        return values[..., self.places] if self.is_list else values.take(0, axis=-1)


def read_levels(tau: Any, weights: Array) -> Levels:
    """Check one level or a list of them, against the weights of the rows that are to be fitted."""
    is_list = not isinstance(tau, str) and np.iterable(tau)
    given = list(tau) if is_list else [tau.item() if isinstance(tau, np.ndarray) else tau]
    if not 0 < len(given) <= MAX_LEVELS:
        raise ValueError(f"tau must hold between 1 and {MAX_LEVELS} levels, not {len(given)}.")
    for level in given:
        if not isinstance(level, Real):
            raise ValueError(f"tau must be a number or a list of numbers, not {level!r}.")
        if not 0 < float(level) < 1:
            raise ValueError(
                f"tau must be strictly between 0 and 1, not {level}. For 90%, write tau=0.9."
            )
    ascending, places, counts = np.unique(
        np.array(given, float), return_inverse=True, return_counts=True
    )
    if counts.max() > 1:
        raise ValueError(f"tau has the level {ascending[counts.argmax()]:g} twice. Keep one.")
    _require_a_tail(ascending, weights)
    return Levels(ascending, places, is_list)


def _require_a_tail(levels: Array, weights: Array) -> None:
    """With under one row expected beyond it, a quantile is just the edge of the sample."""
    tails = np.minimum(levels, 1 - levels)
    needed = np.ceil((1 - 1e-9) / tails.min())
    if len(weights) >= needed or ((weights % 1 == 0).all() and weights.sum() >= needed):
        return
    raise ValueError(
        f"tau={levels[tails.argmin()]:.12g} is too extreme for {len(weights)} rows: not even one "
        f"is expected beyond it. It needs at least {needed:.0f} rows, or choose a level nearer 0.5."
    )
