"""Roughness penalties βᵀSβ, and their roots D with S = DᵀD."""

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.bases.basis import Basis
from flexreg_lab.bases.checks import whole_number
from flexreg_lab.bases.splines import derivative, pieces_of


def difference_matrix(size: int, order: int = 2, *, cyclic: bool = False) -> Array:
    """The matrix D that takes differences of neighbouring coefficients, `order` times over.

    >>> difference_matrix(4, order=2)
    array([[ 1., -2.,  1.,  0.],
           [ 0.,  1., -2.,  1.]])
    """
    order = whole_number(order, "order", 0)
    identity = np.eye(whole_number(size, "size", order + 1))
    if cyclic:
        return np.linalg.matrix_power(np.roll(identity, 1, axis=1) - identity, order)
    return np.diff(identity, order, axis=0)


def difference_penalty(size: int, order: int = 2, *, cyclic: bool = False) -> Array:
    """The matrix DᵀD of the P-spline penalty ‖Dβ‖². It measures roughness only on even knots.

    >>> difference_penalty(2, order=1)
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    root = difference_matrix(size, order, cyclic=cyclic)
    return root.T @ root


def derivative_root(basis: Basis, order: int = 2) -> Array:
    """A matrix D with ‖Dβ‖² = ∫ f⁽ᵒʳᵈᵉʳ⁾(x)² dx between the end knots.

    Between knots the integrand is a polynomial, so Gauss–Legendre quadrature is exact.
    """
    pieces = pieces_of(basis)
    if whole_number(order, "order", 0) > pieces.degree:
        raise ValueError(f"A spline of degree {pieces.degree} has no derivative of order {order}.")
    nodes, weights = np.polynomial.legendre.leggauss(pieces.degree - order + 1)
    half = np.diff(pieces.knots)[:, None] / 2
    points = pieces.knots[:-1, None] + half * (nodes + 1)
    return np.sqrt(half * weights).reshape(-1, 1) * derivative(basis, order)(points.ravel())


def derivative_penalty(basis: Basis, order: int = 2) -> Array:
    """The matrix S with βᵀSβ = ∫ f⁽ᵒʳᵈᵉʳ⁾(x)² dx between the end knots, however they are spaced.

    >>> from flexreg_lab.bases import bspline
    >>> derivative_penalty(bspline([0, 2], degree=1), order=1)
    array([[ 0.5, -0.5],
           [-0.5,  0.5]])
    """
    root = derivative_root(basis, order)
    return root.T @ root
