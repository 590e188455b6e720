"""How far a local fit looks: a fixed bandwidth, or a fixed share of the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.kernel.neighbours import BLOCK_PAIRS, distance_in_sorted, distance_to_neighbour
from flexreg_lab.kernel.sites import EXACT_SITES, Sites, thinned

MANY_ROWS = 50_000
FURTHEST_NEIGHBOUR = 6.0  # in bandwidths; the weight there is 1.5e-8


@dataclass(frozen=True, eq=False)
class GaussianWindow:
    """Weights exp(−u²/2), where u is the distance in bandwidths, which are `scale`."""

    scale: Array

    @property
    def detail(self) -> Array:
        """The distance along each coordinate within which the weights change little."""
        return self.scale

    def extents(self, targets: Array, sites: Array, n_terms: int, neglect: float) -> Array:
        """Each target's unit of distance and reach, in `scale`s, and whether it is in a gap.

        The unit is 1, or in a gap enough to give weight to one site more than the polynomial needs.
        A site is out of reach once its weight is `neglect` times that one's.
        """
        needed = distance_to_neighbour(targets, sites, self.scale, n_terms + 1)
        unit = np.maximum(needed / FURTHEST_NEIGHBOUR, 1)
        return np.array([unit, np.hypot(needed, unit * np.sqrt(-2 * np.log(neglect))), needed > 1])

    def regions(self, targets: Array) -> Array:
        """Labels that group the targets into boxes, each too small to hide a bump in the fit."""
        return np.floor(targets / (7 * self.scale[:, None]))

    @staticmethod
    def weights(squares: Array) -> Array:
        return np.exp(-0.5 * squares)


@dataclass(frozen=True, eq=False)
class TricubeWindow:
    """Weights (1 − u³)³, where u is 1 at the furthest of the nearest `span` of the rows `x`.

    Distances are measured with each coordinate in units of `scale`.
    """

    scale: Array
    x: Array
    span: float

    @cached_property
    def detail(self) -> Array:
        sample = thinned(self.x, EXACT_SITES)
        pilot = self if len(self.x) == 1 else TricubeWindow(self.scale, sample, self.span)
        radii = pilot.radii(thinned(sample, 200))
        return self.scale * (radii[radii > 0].min() if radii.any() else self.span) / 4

    def extents(self, targets: Array, sites: Array, n_terms: int, neglect: float) -> Array:
        """Unit and reach are the radius, or more if ties would leave the fit too few sites."""
        needed = 1.001 * distance_to_neighbour(targets, sites, self.scale, n_terms)
        radii = self.radii(targets)
        unit = np.maximum(np.maximum(radii, needed), 1e-100)
        return np.array(
            [unit, unit, (needed > radii) | (radii * self.scale[0] < 2 * self.detail[0])]
        )

    def regions(self, targets: Array) -> Array:
        count = int(np.ceil(1.5 / self.span ** (1 / len(self.x))))
        edges = np.quantile(thinned(self.x, 20 * count + 1000), np.arange(1, count) / count, axis=1)
        return np.array([np.searchsorted(e, t) for e, t in zip(edges.T, targets, strict=True)])

    def radii(self, targets: Array) -> Array:
        if len(self.x) == 1:
            radii = distance_in_sorted(targets[0], self._sorted, self._rank) / self.scale[0]
        else:
            count = 1 + targets.shape[1] * len(self._crowd) // BLOCK_PAIRS
            parts = np.array_split(targets, max(min(count, targets.shape[1]), 1), axis=1)
            radii = np.concatenate([self._radii_in_plane(part) for part in parts])
        return radii * max(self.span, 1) ** 0.5

    @staticmethod
    def weights(squares: Array) -> Array:
        inner = np.maximum(1 - squares * np.sqrt(squares), 0)
        return inner * inner * inner

    @cached_property
    def _rank(self) -> int:
        return int(np.clip(self.x.shape[1] * self.span + 1e-5, 1, self.x.shape[1]))

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.x[0])

    @cached_property
    def _crowd(self) -> Sites:
        """The rows or, if they are very many, points weighted by the rows that they stand for."""
        n = self.x.shape[1]
        rows = Sites(self.x, np.empty((0, n)), np.ones(n))
        if n <= MANY_ROWS:
            return rows
        if self._rank == n:  # the furthest row from anywhere is a corner of the hull
            from scipy.spatial import ConvexHull

            return rows.take(ConvexHull(self.x.T / self.scale).vertices)
        return rows.condensed(self.detail / 4)

    def _radii_in_plane(self, targets: Array) -> Array:
        crowd, rank = self._crowd, self._rank
        u, v = (crowd.x[:, None] - targets[:, :, None]) / self.scale[:, None, None]
        squares = u * u + v * v
        if rank == self.x.shape[1]:
            return np.sqrt(squares.max(axis=1))
        if crowd.x is self.x:
            squares.partition(rank - 1, axis=1)
            return np.sqrt(squares[:, rank - 1])
        distances, order = np.sqrt(squares), squares.argsort(axis=1)
        place = (crowd.weight[order].cumsum(axis=1) < rank - 0.01).sum(axis=1)
        each = np.arange(len(order))
        radii = distances[each, order[each, place]]
        # Blur each point over its cell, and take a Newton step to where the count is right.
        blur = self.detail[0] / self.scale[0] / 4
        inside = np.clip((radii[:, None] - distances) / blur, -1, 1)
        count = (2 + inside * (3 - inside**2)) @ crowd.weight / 4
        slope = (1 - inside**2) @ crowd.weight * 0.75
        return radii + blur * np.clip((rank - count) / slope, -0.5, 0.5)


Window = GaussianWindow | TricubeWindow
