"""How far a local fit looks: a fixed bandwidth, or a fixed share of the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.kernel.neighbours import BLOCK_PAIRS, distance_in_sorted, distance_to_neighbour
from flexreg_lab.kernel.sites import EXACT_SITES, Sites, thinned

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
        """For each target, its unit of distance and how far it has to look, both in `scale`s.

        The unit is 1, or in a gap enough to give weight to one site more than the polynomial needs.
        A site is out of sight once its weight is `neglect` times that one's.
        """
        needed = distance_to_neighbour(targets, sites, self.scale, n_terms + 1)
        unit = np.maximum(needed / FURTHEST_NEIGHBOUR, 1)
        return np.array([unit, np.hypot(needed, unit * np.sqrt(-2 * np.log(neglect)))])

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
        """Both are the radius, or more if ties would leave the polynomial too few sites."""
        needed = distance_to_neighbour(targets, sites, self.scale, n_terms)
        return np.tile(np.maximum(np.maximum(self.radii(targets), 1.001 * needed), 1e-100), (2, 1))

    def radii(self, targets: Array) -> Array:
        n = self.x.shape[1]
        rank = int(np.clip(n * self.span + 1e-5, 1, n))
        if len(self.x) == 1:
            radii = distance_in_sorted(targets[0], self._sorted, rank) / self.scale[0]
        else:
            count = 1 + targets.shape[1] * len(self._crowd) // BLOCK_PAIRS
            parts = np.array_split(targets, count, axis=1)
            radii = np.concatenate([self._radii_in_plane(part, rank) for part in parts])
        return radii * max(self.span, 1) ** 0.5

    @staticmethod
    def weights(squares: Array) -> Array:
        inner = np.maximum(1 - squares * np.sqrt(squares), 0)
        return inner * inner * inner

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.x[0])

    @cached_property
    def _crowd(self) -> Sites:
        """The rows or, if they are very many, points with the number of rows that each stands for."""
        n = self.x.shape[1]
        rows = Sites(self.x, np.empty((0, n)), np.ones(n))
        return rows if n <= 25 * EXACT_SITES else rows.condensed(self.detail / 5)

    def _radii_in_plane(self, targets: Array, rank: int) -> Array:
        crowd = self._crowd
        offsets = (crowd.x[:, None] - targets[:, :, None]) / self.scale[:, None, None]
        squares = offsets[0] ** 2 + offsets[1] ** 2
        if crowd.x is self.x:
            return np.sqrt(np.partition(squares, rank - 1, axis=1)[:, rank - 1])
        order = squares.argsort(axis=1)
        place = (crowd.weight[order].cumsum(axis=1) < rank - 0.01).sum(axis=1)
        each = np.arange(len(order))
        return np.sqrt(squares[each, order[each, place]])


Window = GaussianWindow | TricubeWindow
