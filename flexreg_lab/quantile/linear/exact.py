"""The exact minimiser of the check loss, found from the few rows that lie near the curve.

Only the sign of a far row's residual matters. So a sample of the rows gives a pilot fit, and all the
rows well above it are added into one, as are those well below (Portnoy and Koenker 1997). Since
ρ(Σr) ≤ Σρ(r), the small problem's minimum is a lower bound for the whole one's. If every row turns
out to be on the side expected, the bound is attained, which proves the answer. If not, the rows
that were misjudged join the small problem, and it is solved again.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.quantile.linear.corner import nearest_corner
from flexreg_lab.quantile.linear.interior import Programme, interior_point
from flexreg_lab.quantile.linear.matrices import Dense, Matrix, Stack, quickest

THINNING = 8
MARGIN = 4.0  # rows within this many of the pilot's standard errors count as near
FEW_ROWS = 3000
GUARDS_PER_COLUMN = 20


def usual_size(values: Array) -> float:
    """The median size of the values that are not zero, judged from a few thousand of them."""
    sizes = np.abs(values[:: 1 + len(values) // 2003])
    sizes = sizes[sizes > 0] if sizes.any() else np.abs(values[values != 0])
    return float(np.partition(sizes, len(sizes) // 2)[len(sizes) // 2]) if len(sizes) else 1.0


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows to be fitted."""

    matrix: Matrix
    y: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Index) -> "Sample":
        return Sample(quickest(self.matrix.take(rows)), self.y[rows], self.weights[rows])

    @cached_property
    def rounding(self) -> float:
        """A residual smaller than this is zero."""
        return 1e-12 * usual_size(self.y)

    @cached_property
    def thinned(self) -> "Sample":
        """One row at random from each run, so that neither sorted nor periodic rows mislead."""
        firsts = np.arange(0, len(self) - THINNING + 1, THINNING)
        return self.take(firsts + np.random.default_rng(0).integers(THINNING, size=len(firsts)))

    def residuals(self, coefficients: Array) -> Array:
        return self.y - self.matrix @ coefficients

    def spread(self, residuals: Array) -> float:
        """The size of a usual residual, leaving out those of the rows that the fit meets."""
        return (
            usual_size(residuals * (np.abs(residuals) > self.rounding))
            if (np.abs(residuals) > self.rounding).any()
            else 1e12 * self.rounding
        )


@dataclass(frozen=True, eq=False)
class Optimum:
    """Coefficients with a row for each level, and the evidence that they are optimal.

    `duals` holds each level's dual values at its `near` rows. At any other row the dual is the
    slope of the loss. `gap` is the most by which the loss can exceed its minimum.
    """

    coefficients: Array
    near: list[Index]
    duals: list[Array]
    gap: float
    converged: bool


@dataclass(frozen=True, eq=False)
class Pilot:
    """Rough coefficients, with a row for each level, and the sample that they were fitted to."""

    coefficients: Array
    sample: Sample


def minimise(
    sample: Sample, taus: Array, guarded: Matrix | None = None, pilot: Pilot | None = None
) -> Optimum:
    """Minimise the total check loss of the levels, whose curves may not cross at `guarded`'s rows."""
    size = sample.matrix.shape[1]
    shares = _near_shares(taus, size, len(pilot.sample) if pilot else len(sample) / THINNING)
    if len(sample) * len(taus) <= FEW_ROWS or shares.mean() > 0.5:
        start = pilot.coefficients if pilot else _least_squares(sample, taus)
        sides = [np.zeros(len(sample), np.int8) for _ in taus]
    else:
        if pilot is None:
            pilot = Pilot(minimise(sample.thinned, taus, guarded).coefficients, sample.thinned)
        start = pilot.coefficients
        sides = [_sides(sample, pilot.sample, *pair) for pair in zip(start, shares, strict=True)]
    guards = [] if guarded is None else [_first_guards(guarded, d) for d in np.diff(start, axis=0)]
    while True:
        optimum = _solve_near(sample, taus, sides, start, guarded, guards)
        changed = False
        for side, old, new in zip(sides, start, optimum.coefficients, strict=True):
            changed |= _admit_misjudged(sample, side, old, new)
        for k, difference in enumerate(np.diff(optimum.coefficients, axis=0)):
            assert guarded is not None
            crossed = np.setdiff1d(_crossed(guarded, difference, sample.rounding), guards[k])
            guards[k] = np.concatenate([guards[k], crossed])
            changed |= len(crossed) > 0
        if not changed:
            return optimum


def _near_shares(taus: Array, size: int, n_pilot: float) -> Array:
    """The share of the rows that an error of MARGIN standard errors could move across a curve."""
    ratio = size / max(n_pilot, 1)
    return MARGIN * (2 * np.sqrt(taus * (1 - taus) * ratio) + ratio)


def _least_squares(sample: Sample, taus: Array) -> Array:
    """A start for each level: the mean, with outliers pulled in, moved up or down to the level."""
    matrix, weights = sample.matrix, sample.weights
    reach = 1e10 * sample.rounding * 1e4
    y = np.clip(sample.y, -reach, reach)
    products = np.column_stack([matrix.transpose_times(v) for v in (weights * y, weights)])
    mean, one = _solve(matrix.gram(weights), products).T
    ordered = np.sort(y - matrix @ mean)
    return mean + np.outer(ordered[(taus * len(y)).astype(int)], one)


def _solve(gram: Array, right: Array) -> Array:
    """The ridge is for a sample that has missed a rare level."""
    return np.linalg.solve(gram + 1e-10 * gram.trace() / len(gram) * np.eye(len(gram)), right)


def _sides(sample: Sample, seen: Sample, coefficients: Array, share: float) -> NDArray[np.int8]:
    """1 for a row well above the pilot, −1 for one well below, and 0 for the nearest `share`.

    Distance is in the pilot's standard errors, up to a constant, so the band is wide wherever the
    noise is large or the rows are few.
    """
    sizes = np.abs(seen.residuals(coefficients))
    inverse = _solve(
        seen.matrix.gram(seen.weights / (sizes + seen.spread(sizes))), np.eye(len(coefficients))
    )
    variances = sample.matrix.quadratic_forms(
        inverse @ _ridged(seen.matrix.gram(seen.weights**2)) @ inverse
    )
    residuals = sample.residuals(coefficients)
    errors = np.sqrt(np.abs(variances)) + 1e-300
    some = slice(None, None, 1 + len(sample) // 20_011)
    limits = (
        errors * np.quantile(np.abs(residuals[some]) / errors[some], min(share, 1))
        + sample.rounding
    )
    return (residuals > limits).view(np.int8) - (residuals < -limits).view(np.int8)


def _ridged(gram: Array) -> Array:
    return gram + 1e-10 * gram.trace() / len(gram) * np.eye(len(gram))


def _solve_near(
    sample: Sample,
    taus: Array,
    sides: list[NDArray[np.int8]],
    start: Array,
    guarded: Matrix | None,
    guards: list[Index],
) -> Optimum:
    identity, near = np.eye(len(taus)), [np.flatnonzero(side == 0) for side in sides]
    runs, places, spreads, first = [], [], [], 0
    for k, (tau, side, rows) in enumerate(zip(taus, sides, near, strict=True)):
        pieces = _merged(sample, side, rows)
        places.append(slice(first, first + len(rows)))
        spreads.append(sample.spread(pieces[0].residuals(start[k])[: len(rows)]))
        for piece in pieces:
            runs.append(
                (piece.matrix, identity[k], piece.y, tau * piece.weights, (1 - tau) * piece.weights)
            )
            first += len(piece)
    weight = float(sample.weights.mean())
    for k, rows in enumerate(guards):
        assert guarded is not None
        zeros = np.zeros(len(rows))
        forbidding = zeros + 1e3 * weight * len(sample) * len(taus)
        runs.append(
            (quickest(guarded.take(rows)), identity[k + 1] - identity[k], zeros, forbidding, zeros)
        )
    matrices, contrasts, *columns = zip(*runs, strict=True)
    matrix = matrices[0] if len(runs) == 1 else Stack(list(matrices), np.array(contrasts))
    programme = Programme(matrix, *map(np.concatenate, columns), weight, float(np.mean(spreads)))
    point = interior_point(programme, start.ravel())
    coefficients = nearest_corner(programme, point)
    return Optimum(
        coefficients.reshape(start.shape),
        near,
        [point.dual[place] for place in places],
        programme.gap(coefficients, point.dual),
        point.converged,
    )


def _merged(sample: Sample, side: NDArray[np.int8], near: Index) -> list[Sample]:
    """The near rows, and the far rows of each side as their mean, with their total weight."""
    if len(near) == len(sample):
        return [sample]
    kept = sample.take(near)
    masses = [mass for sign in (1, -1) if (mass := sample.weights * (side == sign)).any()]
    totals = np.array([mass.sum() for mass in masses])
    x = np.column_stack([sample.matrix.transpose_times(mass) for mass in masses]) / totals
    y = np.array([mass @ sample.y for mass in masses]) / totals
    if not isinstance(kept.matrix, Dense):
        return [kept, Sample(Dense(x), y, totals)]
    matrix = Dense(np.hstack([kept.matrix.columns, x]))
    return [Sample(matrix, np.append(kept.y, y), np.append(kept.weights, totals))]


def _admit_misjudged(sample: Sample, side: NDArray[np.int8], old: Array, new: Array) -> bool:
    """Count as near the rows that the curve crossed. If they are many, take the first crossed."""
    if not side.any():
        return False
    after = sample.residuals(new)
    wrong = np.flatnonzero(side * after < -sample.rounding)
    most = len(side) - np.count_nonzero(side) + len(new)
    if len(wrong) > most:
        before = sample.residuals(old)[wrong]
        wrong = wrong[np.argpartition(before / (before - after[wrong]), most)[:most]]
    side[wrong] = 0
    return len(wrong) > 0


def _first_guards(guarded: Matrix, difference: Array) -> Index:
    n, size = guarded.shape
    spaced = np.arange(0, n, 1 + n // (GUARDS_PER_COLUMN * size))
    return np.union1d(spaced, _crossed(guarded, difference, -np.inf))


def _crossed(guarded: Matrix, difference: Array, rounding: float) -> Index:
    """Some of the rows at which a curve is below the one before: the worst, and a spread."""
    gaps, most = guarded @ difference, GUARDS_PER_COLUMN * len(difference)
    crossed = np.flatnonzero(gaps < -rounding)
    if len(crossed) <= most:
        return crossed
    worst = crossed[np.argpartition(gaps[crossed], most // 2)[: most // 2]]
    return np.union1d(worst, crossed[:: 1 + 2 * len(crossed) // most])


def separately(sample: Sample, taus: Array, pilot: Pilot | None = None) -> Optimum:
    """Each level's own minimum."""
    optima = [
        minimise(
            sample, taus[[k]], None, pilot and replace(pilot, coefficients=pilot.coefficients[[k]])
        )
        for k in range(len(taus))
    ]
    return Optimum(
        np.vstack([optimum.coefficients for optimum in optima]),
        [optimum.near[0] for optimum in optima],
        [optimum.duals[0] for optimum in optima],
        sum(optimum.gap for optimum in optima),
        all(optimum.converged for optimum in optima),
    )
