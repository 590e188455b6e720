"""Spline bases. Knots always count both ends: κ₁ < … < κ_l."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from flexreg_lab.bases.band import Array
from flexreg_lab.bases.basis import Basis, Dense
from flexreg_lab.bases.checks import checked_knots, whole_number
from flexreg_lab.bases.piecewise import Piecewise


def bspline(knots: ArrayLike, degree: int = 3, *, clamped: bool = False) -> Basis:
    """The l + degree − 1 B-splines on l knots. Beyond the knots they go on as straight lines.

    The recursion needs `degree` more knots past each end. They continue the spacing at that end,
    or with `clamped` they repeat the end knot. Either way the basis spans the same splines.

    >>> bspline([0, 1, 2], degree=1)([0.25, 2])
    array([[0.75, 0.25, 0.  ],
           [0.  , 0.  , 1.  ]])
    """
    inner, degree = checked_knots(knots), whole_number(degree, "degree", 0)
    steps = np.zeros(degree) if clamped else np.arange(1, degree + 1)
    before = inner[0] - (inner[1] - inner[0]) * steps[::-1]
    after = inner[-1] + (inner[-1] - inner[-2]) * steps
    return Basis.of(Piecewise.bsplines(np.concatenate([before, inner, after]), degree))


def periodic(knots: ArrayLike, degree: int = 3) -> Basis:
    """The l − 1 B-splines that wrap round smoothly from the last knot to the first.

    >>> basis = periodic([0, 3, 6, 9, 12])
    >>> np.allclose(basis(1), basis(13))
    True
    """
    inner, degree = checked_knots(knots), whole_number(degree, "degree", 0)
    count = len(inner) - 1
    laps, place = np.divmod(np.arange(-degree, count + degree + 1), count)
    extended = inner[place] + laps * (inner[-1] - inner[0])
    extended[degree + count] = inner[-1]
    functions = Piecewise.bsplines(extended, degree, periodic=True)
    return Basis(functions, np.eye(count)[np.arange(functions.size) % count])


def natural(knots: ArrayLike) -> Basis:
    """A basis of the l cubic splines whose second derivative is zero at and beyond the end knots.

    >>> natural([0, 1, 2, 4]).size
    4
    """
    return straight_at_ends(bspline(knots, clamped=True))


def cardinal(knots: Array) -> Basis:
    """The natural cubic splines that are each 1 at one knot and 0 at the rest."""
    basis = bspline(knots, clamped=True)
    curvature = derivative(basis, 2)(knots[[0, -1]])
    conditions = np.vstack([basis(knots), curvature / np.abs(curvature).max(axis=1)[:, None]])
    return basis.combined(np.linalg.inv(conditions)[:, : len(knots)])


def straight_at_ends(basis: Basis) -> Basis:
    """The part of a spline basis that has no curvature at its end knots."""
    curvature = derivative(basis, 2)(pieces_of(basis).knots[[0, -1]])
    return basis.combined(np.linalg.qr(curvature.T, mode="complete")[0][:, 2:])


def truncated_power(knots: ArrayLike, degree: int = 3) -> Basis:
    """The functions 1, x, …, x^r, and (x − κ)₊^r for each of the l − 2 interior knots.

    >>> truncated_power([0, 1, 3], degree=1)([0.5, 3])
    array([[1. , 0.5, 0. ],
           [1. , 3. , 2. ]])
    """
    interior, degree = checked_knots(knots)[1:-1], whole_number(degree, "degree", 0)
    return Basis.of(Dense(partial(_truncated_powers, interior, degree), len(interior) + degree + 1))


def _truncated_powers(interior: Array, degree: int, x: Array) -> Array:
    past = x - interior[:, None]
    return np.vstack([x ** np.arange(degree + 1)[:, None], np.where(past >= 0, past**degree, 0)])


def derivative(basis: Basis, order: int = 1) -> Basis:
    """The derivatives of the functions in a B-spline, natural or periodic basis.

    >>> derivative(bspline([0, 2], degree=1))(1)
    array([[-0.5,  0.5]])
    """
    functions = pieces_of(basis)
    for _ in range(whole_number(order, "order", 0)):
        functions = functions.derivative()
    return replace(basis, functions=functions)


def pieces_of(basis: Basis) -> Piecewise:
    if not isinstance(basis.functions, Piecewise):
        raise ValueError("Derivatives need a basis made by bspline, natural or periodic.")
    return basis.functions
