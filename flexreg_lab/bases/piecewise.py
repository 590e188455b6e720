"""B-splines, stored as the polynomials that they are between each pair of knots."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array, Band, Index


@dataclass(frozen=True, eq=False)
class Piecewise:
    """On interval j, function j + s equals Σ_q table[s, q, j] u^q, where u runs from 0 to 1.

    Beyond the end knots each function goes on as a straight line, or repeats if `periodic`.
    """

    knots: Array
    table: Array
    periodic: bool = False
    slope_beyond: bool = True
    value_beyond: bool = True
    arity: int = 1

    @classmethod
    def bsplines(cls, extended: Array, degree: int, periodic: bool = False) -> "Piecewise":
        """Run the Cox–de Boor recursion once, on the polynomials' coefficients.

        `extended` holds the knots with `degree` more past each end.
        """
        knots = extended[degree : len(extended) - degree]
        left, width = knots[:-1], np.diff(knots)
        table = np.ones((1, 1, len(left)))
        for r in range(1, degree + 1):
            first = np.arange(r)[:, None, None] + np.arange(len(left)) + degree - r + 1
            span = extended[first + r] - extended[first]
            # Each function passes the share (x − its first knot) / span on to the next one.
            share = np.zeros((r, r + 1, len(left)))
            share[:, :-1] = table * (left - extended[first]) / span
            share[:, 1:] += table * width / span
            raised = np.zeros((r + 1, r + 1, len(left)))
            raised[:-1, :-1] = table
            raised[:-1] -= share
            raised[1:] += share
            table = raised
        return cls(knots, table, periodic)

    @property
    def degree(self) -> int:
        return len(self.table) - 1

    @property
    def size(self) -> int:
        return len(self.knots) + self.degree - 1

    @cached_property
    def is_even(self) -> bool:
        width = np.diff(self.knots)
        return bool(np.ptp(width) <= 1e-12 * width[0])

    @cached_property
    def _pieces_alike(self) -> bool:
        return bool(np.ptp(self.table, axis=2).max() <= 1e-12 * np.abs(self.table).max())

    @cached_property
    def _slopes(self) -> Array:
        powers = np.arange(self.degree + 1)[:, None]
        return np.roll(self.table * powers, -1, axis=1) / np.diff(self.knots)

    def derivative(self) -> "Piecewise":
        return replace(self, table=self._slopes, slope_beyond=False, value_beyond=self.slope_beyond)

    def band(self, *covariates: NDArray) -> Band:
        (x,) = covariates
        low, high = self.knots[0], self.knots[-1]
        inside = x
        if len(x) and (x.min() < low or x.max() > high):
            inside = low + (x - low) % (high - low) if self.periodic else x.clip(low, high)
        interval, u = self._locate(inside)
        values = self._evaluate(self.table, interval, u)
        if inside is not x and not self.periodic:
            if self.slope_beyond:
                values += self._evaluate(self._slopes, interval, u) * (x - inside)
            if not self.value_beyond:
                values *= x == inside
        return Band(interval, np.arange(self.degree + 1), values, self.size)

    def _locate(self, x: Array) -> tuple[Index, Array]:
        """The interval that holds each x, and how far along it x lies."""
        knots, last = self.knots, len(self.knots) - 2
        # Rounding may put a knot in either of its intervals, which matters only at a jump.
        if self.is_even and self.degree > 0 and self.slope_beyond:
            position = (x - knots[0]) * ((last + 1) / (knots[-1] - knots[0]))
            interval = np.minimum(position.astype(np.intp), last)
            return interval, position - interval
        if last < 64 and len(x) > 1000:  # counting has no branches, so it beats bisection here
            interval = (x >= knots[1:-1, None]).sum(axis=0, dtype=np.uint8).astype(np.intp)
        else:
            interval = np.searchsorted(knots[1:-1], x, side="right")
        return interval, (x - knots.take(interval)) / np.diff(knots).take(interval)

    def _evaluate(self, table: Array, interval: Index, u: Array) -> Array:
        powers = np.ones((self.degree + 1, len(u)))
        for q in range(self.degree):
            np.multiply(powers[q], u, out=powers[q + 1])
        if self.is_even and self._pieces_alike:
            return table[:, :, 0] @ powers
        return np.einsum("sqi,qi->si", table.take(interval, axis=2), powers)
