"""A costly smooth function at very many points, from its values at a few."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.polynomial import chebyshev

from flexreg_lab.bases.band import Array
from flexreg_lab.kernel.sites import BLOCK_ROWS, thinned

N_NODES, N_CHECKS = 10, 8
NODES = chebyshev.chebpts1(N_NODES)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, N_NODES - 1))


def interpolated(
    function: Callable[[Array], Array], targets: Array, side: Array, tolerance: Array
) -> Array:
    """`function`, which gives several rows of results, to within a tolerance for each row.

    A box of targets no longer than `side` gets a polynomial through a grid of exact values. If
    that has not converged, or misses at some of the targets, the box is halved. The targets of a
    box that holds only a few are computed exactly.
    """
    grid = np.array(list(product(NODES, repeat=len(targets)))).T
    result = np.empty((len(tolerance), targets.shape[1]))
    pending, leftovers = [(np.arange(targets.shape[1]), targets)], []
    while pending:
        trials, halve = [], []
        for group, points in pending:
            low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
            box = (group, points, (low + high) / 2, (high - low) / 2)
            if len(group) <= 2 * (grid.shape[1] + N_CHECKS):
                leftovers.append(group)
            elif (low == high).all():
                result[:, group] = function(low)
            else:
                (trials if ((high - low).ravel() <= side).all() else halve).append(box)
        probes = [np.hstack([c + r * grid, thinned(p, N_CHECKS)]) for _, p, c, r in trials]
        exact = np.split(function(np.hstack(probes)), len(probes), axis=1) if probes else []
        for box, probe, values in zip(trials, probes, exact, strict=True):
            group, points, centre, radius = box
            coefficients, tail = _series(values[:, :-N_CHECKS], len(targets))
            checks = _sum_series(coefficients, probe[:, -N_CHECKS:], centre, radius)
            error = np.maximum(tail, np.abs(checks - values[:, -N_CHECKS:]).max(axis=1))
            if (error <= tolerance).all():
                for row, found in zip(
                    result, _sum_series(coefficients, points, centre, radius), strict=True
                ):
                    row[group] = found
            else:
                halve.append(box)
        pending = []
        for group, points, centre, radius in halve:
            axis = np.argmax(radius.ravel() / side)
            # The centre of two neighbouring floats may round to the upper one.
            is_low = (points[axis] <= centre[axis]) & (points[axis] < points[axis].max())
            for half in (np.flatnonzero(is_low), np.flatnonzero(~is_low)):
                pending.append((group[half], points.take(half, axis=1)))
    if leftovers:
        rest = np.concatenate(leftovers)
        result[:, rest] = function(targets[:, rest])
    return result


def _series(values: Array, dimension: int) -> tuple[Array, Array]:
    """Chebyshev coefficients for each row of values, and the size of the last of them."""
    if dimension == 1:
        coefficients = values @ TO_COEFFICIENTS.T
        return coefficients, np.abs(coefficients[:, -2:]).sum(axis=1)
    coefficients = TO_COEFFICIENTS @ values.reshape(-1, N_NODES, N_NODES) @ TO_COEFFICIENTS.T
    size = np.abs(coefficients)
    return coefficients, size[:, -1].sum(axis=1) + size[:, :, -1].sum(axis=1)


def _sum_series(coefficients: Array, points: Array, centre: Array, radius: Array) -> Array:
    sums = []
    for first in range(0, points.shape[1], BLOCK_ROWS // 4):
        unit = (points[:, first : first + BLOCK_ROWS // 4] - centre) / np.where(radius, radius, 1)
        terms = [chebyshev.chebvander(u, N_NODES - 1).T for u in unit]
        total = coefficients @ terms[-1]
        sums.append(total if len(terms) == 1 else np.einsum("kin,in->kn", total, terms[0]))
    return np.hstack(sums)
