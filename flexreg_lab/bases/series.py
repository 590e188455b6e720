"""Bases in which every function reaches over the whole range: polynomials and Fourier series."""

from functools import partial

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.bases.basis import Basis, Dense
from flexreg_lab.bases.checks import whole_number


def polynomial(degree: int) -> Basis:
    """The raw powers 1, x, …, x^degree.

    >>> polynomial(2)([3])
    array([[1., 3., 9.]])
    """
    degree = whole_number(degree, "degree", 0)
    return Basis.of(Dense(partial(_powers, degree), degree + 1))


def orthogonal_polynomial(x: Array, degree: int) -> Basis:
    """Polynomials of degree 0, 1, …, whose columns are orthonormal at the given x.

    >>> x = np.arange(5.0)
    >>> matrix = orthogonal_polynomial(x, 2)(x)
    >>> np.allclose(matrix.T @ matrix, np.eye(3))
    True
    """
    degree = whole_number(degree, "degree", 1)
    legendre = Basis.of(Dense(partial(_legendre, degree, x.min(), x.max()), degree + 1))
    triangle = np.linalg.qr(legendre(x), mode="r")
    return legendre.combined(np.linalg.inv(triangle) * np.sign(np.diag(triangle)))


def fourier(period: float, harmonics: int) -> Basis:
    """The functions 1, sin ωx, cos ωx, sin 2ωx, cos 2ωx, …, where ω = 2π / period.

    >>> fourier(period=4, harmonics=1)([1]).round(12)
    array([[1., 1., 0.]])
    """
    harmonics = whole_number(harmonics, "harmonics", 0)
    if not 0 < period < np.inf:
        raise ValueError(f"period must be a positive number, not {period!r}.")
    return Basis.of(Dense(partial(_waves, period, harmonics), 2 * harmonics + 1))


def _powers(degree: int, x: Array) -> Array:
    return x ** np.arange(degree + 1)[:, None]


def _legendre(degree: int, low: float, high: float, x: Array) -> Array:
    return np.polynomial.legendre.legvander(2 * (x - low) / (high - low) - 1, degree).T


def _waves(period: float, harmonics: int, x: Array) -> Array:
    angles = np.arange(1, harmonics + 1)[:, None] * (2 * np.pi / period * x)
    waves = np.ones((2 * harmonics + 1, len(x)))
    waves[1::2], waves[2::2] = np.sin(angles), np.cos(angles)
    return waves
