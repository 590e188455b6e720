"""A basis: functions that are cheap to evaluate, and a small matrix that combines them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flexreg_lab.bases.band import Array, Band


class Functions(Protocol):
    """A set of `size` functions of `arity` covariates."""

    @property
    def size(self) -> int: ...

    @property
    def arity(self) -> int: ...

    def band(self, *covariates: NDArray) -> Band: ...


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns B(x) = F(x) T, for local functions F and a small matrix T.

    Natural and periodic splines, contrasts and constraints only change T. So the work that grows
    with the data is always done on the sparse F, and T is applied to the small results.
    """

    functions: Functions
    transform: Array

    @classmethod
    def of(cls, functions: Functions) -> "Basis":
        return cls(functions, np.eye(functions.size))

    @property
    def size(self) -> int:
        """The number of basis functions."""
        return self.transform.shape[1]

    def __call__(self, *covariates: ArrayLike) -> Array:
        """The basis matrix: one row for each x, and one column for each function."""
        vectors = [np.atleast_1d(np.asarray(x, dtype=float)) for x in covariates]
        if any(x.ndim != 1 or not np.isfinite(x).all() for x in vectors):
            raise ValueError("A basis needs x as a vector of finite numbers.")
        return self.functions.band(*vectors) @ self.transform

    def combined(self, matrix: Array) -> "Basis":
        """The basis whose matrix is B @ `matrix`."""
        return replace(self, transform=self.transform @ matrix)

    def __repr__(self) -> str:
        return f"<Basis of {self.size} functions>"


@dataclass(frozen=True, eq=False)
class Dense:
    """Functions without local support. `evaluate` gives one row for each function."""

    evaluate: Callable[..., Array]
    size: int
    arity: int = 1

    def band(self, *covariates: NDArray) -> Band:
        return Band.dense(self.evaluate(*covariates))


@dataclass(frozen=True, eq=False)
class Indicators:
    """One function for each level of a factor, whose levels are coded 0, 1, …"""

    size: int
    arity: int = 1

    def band(self, *covariates: NDArray) -> Band:
        codes = covariates[0].astype(np.intp)
        return Band(codes, np.zeros(1, np.intp), np.ones((1, len(codes))), self.size)


@dataclass(frozen=True, eq=False)
class Product:
    """Every product of one function from each margin."""

    margins: tuple[Functions, ...]

    @property
    def size(self) -> int:
        return prod(margin.size for margin in self.margins)

    @property
    def arity(self) -> int:
        return sum(margin.arity for margin in self.margins)

    def band(self, *covariates: NDArray) -> Band:
        remaining = iter(covariates)
        bands = [m.band(*(next(remaining) for _ in range(m.arity))) for m in self.margins]
        return reduce(Band.product, bands)


LINEAR = Dense(np.atleast_2d, 1)


def tensor_product(margins: Sequence[Basis]) -> Basis:
    """The basis of every product of one function from each margin, the last varying fastest."""
    functions = Product(tuple(margin.functions for margin in margins))
    return Basis(functions, reduce(np.kron, [margin.transform for margin in margins]))
