"""The model matrix X, held as bands and used a cache-sized block of rows at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array, Band
from flexreg_lab.bases.basis import Functions
from flexreg_lab.design.products import add_cross_products, add_products, quadratic_forms, spans

ONE = "1"  # the label of the covariate behind the intercept
BLOCK_ROWS = 32_000
MAX_KEPT_VALUES = 30_000_000


@dataclass(frozen=True, eq=False)
class Source:
    """Local functions, and the labels of the covariates that they take."""

    functions: Functions
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class LocalMatrix:
    """F, the local functions of every term side by side. It is never dense all at once."""

    sources: tuple[Source, ...]
    covariates: Mapping[str, NDArray]
    n_rows: int
    _kept: dict[int, list[Band]] = field(default_factory=dict, repr=False)

    @cached_property
    def spans(self) -> list[slice]:
        return spans([source.functions for source in self.sources])

    @property
    def size(self) -> int:
        return self.spans[-1].stop

    @cached_property
    def is_wide(self) -> bool:
        """Whether it is so nearly all zeros that it should never be made dense."""
        return self.size > 60 + 12 * sum(len(band.offsets) for band in self._evaluate(slice(0, 1)))

    def blocks(self) -> Iterator[tuple[slice, list[Band]]]:
        """Runs of rows with their bands, which are kept for next time while they fit in memory."""
        for first in range(0, self.n_rows, BLOCK_ROWS):
            rows = slice(first, min(first + BLOCK_ROWS, self.n_rows))
            bands = self._kept.get(first) or self._evaluate(rows)
            if rows.stop * sum(len(band.offsets) + 1 for band in bands) <= MAX_KEPT_VALUES:
                self._kept[first] = bands
            yield rows, bands

    def _evaluate(self, rows: slice) -> list[Band]:
        ones = np.ones(rows.stop - rows.start)
        return [
            source.functions.band(
                *(ones if label == ONE else self.covariates[label][rows] for label in source.labels)
            )
            for source in self.sources
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalMatrix, (self.sources, self.covariates, self.n_rows)

    def __matmul__(self, coefficients: Array) -> Array:
        product = np.zeros((self.n_rows, *coefficients.shape[1:]))
        for rows, bands in self.blocks():
            for band, span in zip(bands, self.spans, strict=True):
                product[rows] += band @ coefficients[span]
        return product

    def transpose_times(self, vector: Array) -> Array:
        total = np.zeros(self.size)
        for rows, bands in self.blocks():
            total += np.concatenate([band.transpose_times(vector[rows]) for band in bands])
        return total

    def cross_products(self, weights: Array | None, vectors: list[Array]) -> Array:
        """[F V]ᵀ W [F V], where V has the `vectors` as columns. Weights may be negative."""
        total = np.zeros((self.size + len(vectors),) * 2)
        for rows, bands in self.blocks():
            part = None if weights is None else weights[rows]
            add_cross_products(total, _bordered(bands, vectors, rows), part)
        return np.triu(total) + np.triu(total, 1).T

    def lagged_products(self, weights: Array, vector: Array) -> Array:
        """Σᵢ weights[i] aᵢ₋₁ aᵢᵀ, where aᵢ is row i of [F v]."""
        rolled = {label: np.roll(values, 1) for label, values in self.covariates.items()}
        earlier, before = LocalMatrix(self.sources, rolled, self.n_rows), np.roll(vector, 1)
        total = np.zeros((self.size + 1,) * 2)
        for rows, bands in self.blocks():
            left = _bordered(earlier._evaluate(rows), [before], rows)
            add_products(total, left, _bordered(bands, [vector], rows), weights[rows])
        return total

    def quadratic_forms(self, middle: Array) -> Array:
        """The diagonal of F M Fᵀ, for a symmetric M."""
        forms = np.zeros(self.n_rows)
        for rows, bands in self.blocks():
            forms[rows] = quadratic_forms(bands, middle)
        return forms


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    """X = F T. Each product with X is a product with the sparse F, and then with the small T."""

    local: LocalMatrix
    transform: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.local.n_rows, self.transform.shape[1]

    def __matmul__(self, coefficients: Array) -> Array:
        return self.local @ (self.transform @ coefficients)

    def transpose_times(self, vector: Array) -> Array:
        """Xᵀv."""
        return self.local.transpose_times(vector) @ self.transform

    def reduce(self, local: Array) -> Array:
        """Turn cross-products of [F V] into those of [X V]."""
        size = self.local.size
        half = np.hstack([local[:, :size] @ self.transform, local[:, size:]])
        return np.vstack([self.transform.T @ half[:size], half[size:]])

    def gram(self, weights: Array | None = None, *vectors: Array) -> Array:
        """XᵀWX, bordered by the products with any `vectors` as if they were more columns of X."""
        return self.reduce(self.local.cross_products(weights, list(vectors)))

    def quadratic_forms(self, middle: Array) -> Array:
        """The diagonal of X M Xᵀ."""
        return self.local.quadratic_forms(self.transform @ middle @ self.transform.T)

    def take(self, rows: Any) -> "ModelMatrix":
        """The matrix of some of the rows."""
        covariates = {label: values[rows] for label, values in self.local.covariates.items()}
        n_rows = np.broadcast_to(0, self.local.n_rows)[rows].size
        return ModelMatrix(LocalMatrix(self.local.sources, covariates, n_rows), self.transform)

    def toarray(self) -> Array:
        return self.local @ self.transform


def _bordered(bands: list[Band], vectors: list[Array], rows: slice) -> list[Band]:
    return [*bands, Band.dense(np.array([v[rows] for v in vectors]))] if vectors else bands
