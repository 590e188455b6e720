"""Matrices that answer as a `ModelMatrix` does, so that one solver serves every size and shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.design import ModelMatrix

MAX_DENSE_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class Dense:
    """A matrix held as its transpose, in which each column is one run of memory."""

    columns: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.columns.shape[1], len(self.columns)

    def __matmul__(self, coefficients: Array) -> Array:
        return self.columns.T @ coefficients

    def transpose_times(self, vector: Array) -> Array:
        return self.columns @ vector

    def gram(self, weights: Array) -> Array:
        return self.columns * weights @ self.columns.T

    def quadratic_forms(self, middle: Array) -> Array:
        return np.einsum("ji,ji->i", middle @ self.columns, self.columns)

    def take(self, rows: Any) -> "Dense":
        return Dense(self.columns.take(rows, axis=1))

    def toarray(self) -> Array:
        return self.columns.T


Matrix = Dense | ModelMatrix


def quickest(matrix: Matrix) -> Matrix:
    """The matrix written out in full, unless it is large or nearly all zeros."""
    if isinstance(matrix, Dense) or matrix.local.is_wide:
        return matrix
    if matrix.shape[0] * matrix.shape[1] > MAX_DENSE_VALUES:
        return matrix
    return Dense(np.ascontiguousarray(matrix.toarray().T))


@dataclass(frozen=True, eq=False)
class Stack:
    """Runs of rows, one above another, over the coefficients of several levels side by side.

    A run times the coefficients is `matrix @ (contrast @ B)`, where B has a row for each level. So
    a contrast picks one level's curve, or the difference between two.
    """

    matrices: list[Matrix]
    contrasts: Array

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum([0, *(matrix.shape[0] for matrix in self.matrices)]).tolist()
        return list(map(slice, ends, ends[1:]))

    def __matmul__(self, coefficients: Array) -> Array:
        combined = self.contrasts @ coefficients.reshape(self.contrasts.shape[1], -1)
        return np.concatenate([m @ c for m, c in zip(self.matrices, combined, strict=True)])

    def transpose_times(self, vector: Array) -> Array:
        runs = zip(self.matrices, self.spans, strict=True)
        return (self.contrasts.T @ [m.transpose_times(vector[span]) for m, span in runs]).ravel()

    def gram(self, weights: Array) -> Array:
        count, size = self.contrasts.shape[1], self.matrices[0].shape[1]
        total = np.zeros((count, size, count, size))
        for matrix, span, entries in zip(self.matrices, self.spans, self._entries, strict=True):
            block = matrix.gram(weights[span])
            for j, left in entries:
                for k, right in entries:
                    total[j, :, k] += left * right * block
        return total.reshape(count * size, -1)

    @cached_property
    def _entries(self) -> list[list[tuple[int, float]]]:
        return [[(int(k), row[k]) for k in np.flatnonzero(row)] for row in self.contrasts]
