"""A local polynomial as a linear smoother: its estimates, their variances and its weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.kernel.interpolation import interpolated
from flexreg_lab.kernel.neighbours import blocks, within_reach
from flexreg_lab.kernel.polynomial import equivalent_kernels, n_terms
from flexreg_lab.kernel.sites import EXACT_SITES, Sites, number_points, thinned
from flexreg_lab.kernel.windows import GaussianWindow, Window

EXACT, CLOSE, ROUGH = 1e-18, 1e-9, 1e-5  # the relative weights that may be neglected
MANY_TARGETS = {1: 2000, 2: 4000}


class Local(NamedTuple):
    """At each target: f̂, Var f̂ / σ², and the leverage that a row of weight 1 has there."""

    estimate: Array
    variance: Array
    influence: Array


@dataclass(frozen=True, eq=False)
class Smoother:
    """The fit to `rows`. With many distinct points, it works from a condensed copy of them.

    A `rough` smoother condenses sooner and harder. That is enough for comparing bandwidths.
    """

    rows: Sites
    window: Window
    degree: int
    rough: bool = False

    @cached_property
    def _few(self) -> Sites | None:
        return self.rows.few(EXACT_SITES // 4 if self.rough else EXACT_SITES)

    @cached_property
    def _sites(self) -> Sites:
        detail = self.window.detail
        if self.rough:
            return self.rows.condensed(detail / (2 if len(detail) == 1 else 1))
        if len(detail) == 1:
            return self.rows.condensed(detail / (12 if self.degree < 2 else 16))
        # In a plane the cost grows with the square of the fineness, so use no more than is needed.
        fine, pilot = self.rows.condensed(detail / 8), thinned(self.rows.x, 100)
        wanted = self._solve(pilot, fine, CLOSE)[0]
        for cells in (1.5, 2.5, 4):
            sites = fine.condensed(detail / cells)
            if np.abs(self._solve(pilot, sites, CLOSE)[0] - wanted).max() < 2e-4 * np.ptp(wanted):
                return sites
        return fine

    def at(self, targets: Array) -> Local:
        if self._few:
            distinct, place = number_points(targets)
            return Local(*self._solve(distinct, self._few, EXACT)[:3, place])
        if targets.shape[1] <= MANY_TARGETS[len(targets)]:
            return Local(*self._from_condensed(targets))

        def logged(points: Array) -> Array:
            values = self._from_condensed(points)
            return np.vstack([values[0], np.log(values[1:])])

        pilot = self._from_condensed(thinned(self.rows.x, 50))[0]
        allowed = 2e-4 * np.ptp(pilot) + 1e-12 * np.abs(pilot).max()
        tolerance = np.array([allowed, 5e-3, 5e-3]) * (5 if self.rough else 1)
        regions = self.window.regions(targets)
        values = interpolated(logged, targets, regions, self.window.scale, tolerance)
        return Local(values[0], *np.exp(values[1:]))

    def matrix(self, targets: Array) -> Array:
        """Row t holds the multiplier of each y in the estimate at target t."""
        sites, place = self.rows.distinct(), number_points(self.rows.x, sort=True)[1]
        matrix = np.zeros((targets.shape[1], len(sites)))
        extents = self.window.extents(targets, sites.x, self._n_terms, EXACT)
        for group, near, kernels, _ in self._fits(targets, sites, extents):
            matrix[np.ix_(group, near)] = kernels
        return matrix[:, place] * (self.rows.weight / sites.weight[place])

    def _from_condensed(self, targets: Array) -> Array:
        """Condensing is safe amid plenty of data. Elsewhere, go back to the rows themselves."""
        neglect = ROUGH if self.rough else CLOSE
        *values, unit, _, in_gap = self._solve(targets, self._sites, neglect)
        result = np.array(values)
        is_sparse = result[2] * self._sites.weight.sum() > 0.1 * len(self.rows)
        cells_matter = unit * self.window.scale[0] < 100 * self.window.detail[0]
        doubtful = np.flatnonzero((is_sparse | (in_gap > 0)) & cells_matter)
        if len(doubtful):
            points, neglect = targets[:, doubtful], CLOSE if self.rough else EXACT
            reach = self.window.extents(points, self._sites.x, self._n_terms, neglect)[1]
            near = self.rows
            for axis, (scale, detail) in enumerate(
                zip(self.window.scale, self.window.detail, strict=True)
            ):
                near = near.take(within_reach(near.x[axis], points[axis], reach * scale + detail))
            near = near.distinct(sort=False)
            extents = self.window.extents(points, near.x, self._n_terms, neglect)
            # Once a Gaussian kernel is wide, only its width has to come from the rows.
            is_wide = isinstance(self.window, GaussianWindow) & (extents[0] > 4)
            for part, sites in [(is_wide, self._sites), (~is_wide, near)]:
                result[:, doubtful[part]] = self._values(points[:, part], sites, extents[:, part])
        return result

    @property
    def _n_terms(self) -> int:
        return n_terms(len(self.rows.x), self.degree)

    def _solve(self, targets: Array, sites: Sites, neglect: float) -> Array:
        """Six rows: the parts of `Local`, and the window's extents."""
        extents = self.window.extents(targets, sites.x, self._n_terms, neglect)
        return np.vstack([self._values(targets, sites, extents), extents])

    def _values(self, targets: Array, sites: Sites, extents: Array) -> Array:
        result = np.empty((3, targets.shape[1]))
        for group, near, kernels, influence in self._fits(targets, sites, extents):
            y = sites.y[0, near]
            level = y[len(y) // 2]  # differences lose nothing to a large constant in y
            variance = kernels**2 @ (1 / sites.weight[near])
            result[:, group] = level + kernels @ (y - level), variance, influence
        return result

    def _fits(
        self, targets: Array, sites: Sites, extents: Array
    ) -> Iterator[tuple[Index, Index, Array, Array]]:
        units, reach = self.window.scale[:, None] * extents[:2, None]
        for group, near in blocks(targets, sites.x, reach):
            offsets = sites.x.take(near, axis=1)[:, None] - targets[:, group, None]
            offsets *= 1 / units[:, group, None]
            squares = offsets[0] ** 2 if len(offsets) == 1 else offsets[0] ** 2 + offsets[1] ** 2
            weights = self.window.weights(squares)
            weights *= sites.weight[near]
            yield group, near, *equivalent_kernels(offsets, weights, self.degree)
