"""Products of matrices that are held as bands side by side, for one block of rows."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from flexreg_lab.bases.band import Array, Band
from flexreg_lab.bases.basis import Functions

_counting = lru_cache(maxsize=4)(np.arange)

# Below this many multiplications, one dense product beats many calls on the bands.
SMALL = 2e7


def spans(parts: Sequence[Band | Functions]) -> list[slice]:
    """The columns that each part takes up, side by side."""
    ends = accumulate((part.size for part in parts), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def add_cross_products(total: Array, bands: list[Band], weights: Array | None) -> None:
    """Add FᵀWF to `total`, at least in its upper triangle."""
    if _is_small(bands):
        block = _transposed(bands)
        total += (block if weights is None else block * weights) @ block.T
        return
    # A pair costs a pass for each value in a row of its left band, so put the narrower there.
    placed = sorted(zip(bands, spans(bands), strict=True), key=lambda pair: len(pair[0].offsets))
    for j, (right, columns) in enumerate(placed):
        weighted = _weighted_rows(right, weights)
        for left, rows in placed[: j + 1]:
            upper = total[rows, columns] if rows.start <= columns.start else total[columns, rows].T
            _add_pair(upper, left, right, weighted)


def add_products(total: Array, first: list[Band], second: list[Band], weights: Array) -> None:
    """Add FᵀWG to `total`."""
    for right, columns in zip(second, spans(second), strict=True):
        weighted = _weighted_rows(right, weights)
        for left, rows in zip(first, spans(first), strict=True):
            _add_pair(total[rows, columns], left, right, weighted)


def quadratic_forms(bands: list[Band], middle: Array) -> Array:
    """The diagonal of FMFᵀ, for a symmetric M."""
    if _is_small(bands):
        block = _transposed(bands)
        return np.einsum("ji,ji->i", middle @ block, block)
    forms, places = np.zeros(bands[0].n_rows), spans(bands)
    for j, right in enumerate(bands):
        for i, left in enumerate(bands[: j + 1]):
            forms += (1 if i == j else 2) * _pair_forms(left, right, middle[places[i], places[j]])
    return forms


def _add_pair(total: Array, left: Band, right: Band, weighted: Array) -> None:
    """Add leftᵀ W right, where `weighted` holds right's values times the weights, row by row.

    Rows whose values start in the same two columns add to the same entries. So sum them within
    each such cell, by a product with the cells' indicators, and then put the sums in place.
    """
    from scipy.sparse import csc_array

    if left.start is None and right.start is None:
        total += left.values @ weighted
        return
    n_left, n_right = left.n_starts, right.n_starts
    is_square = left is right  # then only the cells on the diagonal have rows
    cells = left.start if is_square else left.starts * n_right + right.starts
    shape = (n_left if is_square else n_left * n_right, left.n_rows)
    indicators = csc_array((left.values[0], cells, _counting(left.n_rows + 1)), shape)
    for row, values in zip(left.offsets, left.values, strict=True):
        indicators.data = values
        sums = indicators @ weighted
        if is_square:
            first = np.arange(n_left)[:, None]
            total[first + row, first + right.offsets] += sums
        elif right.start is None:
            total[row : row + n_left] += sums
        else:
            for column, part in zip(right.offsets, sums.T, strict=True):
                total[row : row + n_left, column : column + n_right] += part.reshape(n_left, -1)


def _pair_forms(left: Band, right: Band, middle: Array) -> Array:
    if right.start is None:
        return np.einsum("ij,ji->i", left @ middle, right.values)
    if left.start is None:
        return _pair_forms(right, left, middle.T)
    flat, corners = middle.ravel(), left.start * right.size + right.start
    forms = np.zeros(left.n_rows)
    for row, values in zip(left.offsets, left.values, strict=True):
        entries = [flat[row * right.size + column :].take(corners) for column in right.offsets]
        forms += values * sum(map(np.multiply, entries, right.values))
    return forms


def _weighted_rows(band: Band, weights: Array | None) -> Array:
    rows = np.empty(band.values.shape[::-1])
    for column, values in zip(rows.T, band.values, strict=True):
        np.multiply(values, 1.0 if weights is None else weights, out=column)
    return rows


def _is_small(bands: list[Band]) -> bool:
    return bands[0].n_rows * sum(band.size for band in bands) ** 2 < SMALL


def _transposed(bands: list[Band]) -> Array:
    return np.vstack([band.toarray().T for band in bands])
