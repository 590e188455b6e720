"""Weighted least squares around many targets at once."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np

from flexreg_lab.bases.band import Array

NEGLIGIBLE = 1e-18  # the share of a term's sum of squares at which rounding error takes over


def n_terms(dimension: int, degree: int) -> int:
    return comb(dimension + degree, degree)


def equivalent_kernels(offsets: Array, weights: Array, degree: int) -> tuple[Array, Array]:
    """The multipliers of y that give each local polynomial's value at its target.

    `offsets[c, t, i]` is coordinate c of point i less that of target t, and `weights[t, i]` is the
    point's weight there. With polynomials q that are orthogonal under those weights, the fit at
    the target is Σᵢ weightsᵢ yᵢ Σ_q q(0) q(xᵢ) / ‖q‖². Gram–Schmidt finds them from the lowest
    degree up, and leaves out a term that the points cannot determine.

    The second result is Σ_q q(0)² / ‖q‖², the leverage of a unit weight at the target itself.
    """
    total = weights.sum(axis=1)
    influence, kernels = 1 / total, weights / total[:, None]
    means = np.vecdot(kernels, offsets)
    centred = offsets - means[:, :, None]
    found: list[tuple[Array, Array, Array, Array]] = []
    for power in range(1, degree + 1):
        for factors in combinations_with_replacement(range(len(offsets)), power):
            if power == 1:
                q, at_target = centred[factors[0]], -means[factors[0]]
                removed = total * at_target**2 * 1e-8
            else:
                q = centred[factors[0]] * centred[factors[1]]
                mean = np.vecdot(weights, q) / total
                q -= mean[:, None]
                at_target, removed = means[factors[0]] * means[factors[1]] - mean, total * mean**2
            for earlier, earlier_weighted, earlier_at_target, earlier_norm in found:
                share = np.vecdot(earlier_weighted, q) / earlier_norm
                q = q - share[:, None] * earlier
                at_target = at_target - share * earlier_at_target
                removed = removed + share**2 * np.where(share, earlier_norm, 0)
            weighted = weights * q
            norm = np.vecdot(weighted, q)
            norm[norm <= NEGLIGIBLE * removed] = np.inf
            kernels += weighted * (at_target / norm)[:, None]
            influence += at_target**2 / norm
            found.append((q, weighted, at_target, norm))
    return kernels, influence
