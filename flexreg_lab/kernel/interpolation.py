"""A costly smooth function at very many points, from its values at a few."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.polynomial import chebyshev

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.kernel.sites import number_points

N_NODES = 10
NODES = chebyshev.chebpts1(N_NODES)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, N_NODES - 1))
BLOCK_ROWS = 8192


def interpolated(
    function: Callable[[Array], Array],
    targets: Array,
    regions: Array,
    scale: Array,
    tolerance: Array,
) -> Array:
    """`function`, which gives several rows of results, to within a tolerance for each row.

    Each box of targets (at first, those in one region) gets a polynomial through a grid of exact
    values. If that has not converged, or misses at some of the targets, the box's longest side, in
    units of `scale`, is halved. The targets of a box that holds only a few are computed exactly.
    """
    dimension = len(targets)
    grid = np.array(list(product(NODES, repeat=dimension))).T
    checked = np.arange(0.5, 8 * dimension) / (8 * dimension)
    result = np.empty((len(tolerance), targets.shape[1]))
    pending = np.arange(targets.shape[1])
    box = number_points(regions)[1]
    while len(pending):
        sizes = np.bincount(box)
        is_crowded = sizes > 1.5 * (grid.shape[1] + len(checked))
        if not is_crowded[box].all():
            few = pending[~is_crowded[box]]
            result[:, few] = function(targets[:, few])
        if not is_crowded.any():
            break
        order = np.argsort(box.astype(np.min_scalar_type(len(sizes))), kind="stable")
        pending, sizes = pending[order[is_crowded.repeat(sizes)]], sizes[is_crowded]
        points, starts = targets.take(pending, axis=1), sizes.cumsum() - sizes
        low, high = (end.reduceat(points, starts, axis=1) for end in (np.minimum, np.maximum))
        length = np.where(high > low, high - low, 1)
        unit = (points - low.repeat(sizes, axis=1)) * (2 / length).repeat(sizes, axis=1) - 1

        checks = starts[:, None] + (sizes[:, None] * checked).astype(int)
        nodes = low[:, :, None] + (high - low)[:, :, None] * (grid[:, None] + 1) / 2
        probes = np.concatenate([nodes, points[:, checks]], axis=2)
        exact = function(probes.reshape(dimension, -1)).reshape(-1, *probes.shape[1:])
        coefficients, tail = _series(exact[:, :, : grid.shape[1]].swapaxes(0, 1), dimension)
        found = _summed(coefficients, unit, starts)
        for row, values in zip(result, found, strict=True):
            row[pending] = values

        misses = np.abs(found[:, checks] - exact[:, :, grid.shape[1] :]).max(axis=2).T
        has_failed = (np.maximum(tail, misses) > tolerance).any(axis=1) & (high > low).any(axis=0)
        again = np.flatnonzero(has_failed.repeat(sizes))
        owner = np.flatnonzero(has_failed).repeat(sizes[has_failed])
        longest = np.argmax((high - low) / scale[:, None], axis=0)
        pending, box = pending[again], 2 * owner + (unit[longest[owner], again] > 0)
    return result


def _series(values: Array, dimension: int) -> tuple[Array, Array]:
    """Chebyshev coefficients for each box and row of values, and the size of the last of them."""
    if dimension == 1:
        coefficients = values @ TO_COEFFICIENTS.T
        return coefficients, np.abs(coefficients[..., -2:]).sum(axis=2)
    square = values.reshape(*values.shape[:2], N_NODES, N_NODES)
    coefficients = TO_COEFFICIENTS @ square @ TO_COEFFICIENTS.T
    size = np.abs(coefficients)
    return coefficients, size[..., -2:, :].max(axis=(2, 3)) + size[..., -2:].max(axis=(2, 3))


def _summed(coefficients: Array, unit: Array, starts: Index) -> Array:
    """Each box's series at its points, which begin at `starts` and are scaled to [−1, 1]."""
    n = unit.shape[1]
    result = np.empty((coefficients.shape[1], n))
    for first in range(0, n, BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        *across, along = (chebyshev.chebvander(u, N_NODES - 1).T for u in unit[:, block])
        edges = np.clip(np.append(starts, n) - first, 0, BLOCK_ROWS)
        for box in np.flatnonzero(np.diff(edges)):
            part = slice(edges[box], edges[box + 1])
            total = coefficients[box] @ along[:, part]
            if across:
                total = np.einsum("kin,in->kn", total, across[0][:, part])
            result[:, block][:, part] = total
    return result
