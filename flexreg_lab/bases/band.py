"""A matrix whose rows each hold a few non-zero values in a fixed pattern."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Index = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Band:
    """Row i has `values[:, i]` in the columns `start[i] + offsets`, and zeros elsewhere.

    Only four cubic B-splines are non-zero at any x, and only one indicator of a factor. So this
    costs a few numbers a row, however many columns there are. A dense matrix has `start` None.
    """

    start: Index | None
    offsets: Index
    values: Array
    size: int

    @classmethod
    def dense(cls, columns: Array) -> "Band":
        """The matrix that has each row of `columns` as a column."""
        return cls(None, np.arange(len(columns)), columns, len(columns))

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    @property
    def columns(self) -> Index:
        """The column of each of the values."""
        start = np.zeros(self.n_rows, np.intp) if self.start is None else self.start
        return self.offsets[:, None] + start

    def write(self, out: Array, scale: Array | None = None) -> None:
        """Put the transpose in `out`, which is contiguous and zero, scaling each of our rows."""
        values = self.values if scale is None else self.values * scale
        if self.start is None:
            out[:] = values
            return
        flat = out.reshape(-1)
        places = self.start * self.n_rows + np.arange(self.n_rows)
        for offset, row in zip(self.offsets, values, strict=True):
            flat[offset * self.n_rows :][places] = row

    def toarray(self) -> Array:
        transpose = np.zeros((self.size, self.n_rows))
        self.write(transpose)
        return transpose.T

    def __matmul__(self, coefficients: Array) -> Array:
        if self.start is None:
            return self.values.T @ coefficients
        if coefficients.ndim == 2 and self.size <= 16 * len(self.offsets):
            return self.toarray() @ coefficients
        total = np.zeros((self.n_rows, *coefficients.shape[1:]))
        for offset, row in zip(self.offsets, self.values, strict=True):
            total += (coefficients[offset:].take(self.start, axis=0).T * row).T
        return total

    def transpose_times(self, vector: Array) -> Array:
        if self.start is None:
            return self.values @ vector
        sums = np.bincount(self.columns.ravel(), (self.values * vector).ravel(), self.size)
        return np.asarray(sums, dtype=float)

    def product(self, other: "Band") -> "Band":
        """Each of our columns times each of the other's: a Kronecker product, row by row."""
        values = (self.values[:, None] * other.values).reshape(-1, self.n_rows)
        offsets = (self.offsets[:, None] * other.size + other.offsets).ravel()
        start = other.start
        if self.start is not None:
            start = self.start * other.size + (0 if start is None else start)
        return Band(start, offsets, values, self.size * other.size)
