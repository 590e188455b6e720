"""The exact minimiser of the check loss, for levels on their own or together, with its proof.

A small problem is solved whole. A large one takes a pilot from a sample of its rows, solved in the
same way, and is then solved on the rows near that pilot. If every other row turns out to be on the
side expected, the small problem's dual extends to the whole one's, which proves the answer. If not,
the rows that were misjudged join the small problem, and it is solved again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.quantile.linear.corner import nearest_corner
from flexreg_lab.quantile.linear.interior import Point, Programme, interior_point
from flexreg_lab.quantile.linear.matrices import Dense, Matrix, Stack
from flexreg_lab.quantile.linear.near import Guard, Split, near_shares
from flexreg_lab.quantile.linear.sample import THINNING, Sample, usual_size

FEW_ROWS = 2500
BATCH_ROWS = 12_000  # small problems are solved side by side, as many as fit in the cache
Run = tuple[Matrix, Array, Array, Array, Array]  # a matrix and its contrast, y, up and down


@dataclass(frozen=True, eq=False)
class Dual:
    """One level's dual: `values` at the `near` rows, and elsewhere the slope of the loss."""

    near: Index
    values: Array
    below: NDArray[np.bool_]

    def in_full(self, tau: float, weights: Array) -> Array:
        dual = weights * (tau - self.below)
        dual[self.near] = self.values
        return dual


@dataclass(frozen=True, eq=False)
class Optimum:
    """Coefficients with a row for each level, and the evidence that they are optimal.

    `gap` is the most by which the loss can exceed its minimum.
    """

    coefficients: Array
    duals: list[Dual]
    gap: float
    proven: bool


def separately(sample: Sample, taus: Array) -> Optimum:
    """Each level's own minimum."""
    if not _is_small(sample):
        optima = [minimise(sample, taus[[k]]) for k in range(len(taus))]
    else:
        optima, starts = [], sample.rough_fits(taus)
        for part in _batches(len(taus), sample):
            both = _side_by_side(sample, taus[part, None], sample.weights, starts[part])
            points = interior_point(both, starts[part])
            for k, fields in enumerate(zip(*vars(points).values(), strict=True)):
                one = replace(both, up=both.up[k], down=both.down[k])
                optima.append(_finished(one, Point(*fields), sample, []))
    return Optimum(
        np.vstack([optimum.coefficients for optimum in optima]),
        [optimum.duals[0] for optimum in optima],
        sum(optimum.gap for optimum in optima),
        all(optimum.proven for optimum in optima),
    )


def reweighted(
    sample: Sample, tau: float, fit: Array, count: int, rng: np.random.Generator
) -> Iterator[Array]:
    """The coefficients of refits, in each of which every row has a random exponential weight."""
    for part in _batches(count, sample):
        weights = sample.weights * rng.exponential(size=(len(part), len(sample)))
        if _is_small(sample):
            starts = np.tile(fit, (len(part), 1))
            yield from interior_point(
                _side_by_side(sample, tau, weights, starts), starts
            ).coefficients
        else:
            for redrawn in (replace(sample, weights=w) for w in weights):
                yield minimise(redrawn, np.array([tau]), (fit[None], sample)).coefficients[0]


def minimise(sample: Sample, taus: Array, pilot: tuple[Array, Sample] | None = None) -> Optimum:
    """Minimise the total check loss of ascending levels, whose curves may not cross at any row.

    A `pilot` is rough coefficients for each level, and the sample that they were fitted to.
    """
    n_pilot = sample.effective_size / (1 if pilot else THINNING)
    shares = near_shares(taus, sample.matrix.shape[1], n_pilot)
    splits: list[Split] = []
    if len(sample) <= FEW_ROWS / np.sqrt(len(taus)) or shares.mean() > 0.8:
        start = pilot[0] if pilot else sample.rough_fits(taus)
    else:
        start, seen = pilot or (minimise(sample.thinned, taus).coefficients, sample.thinned)
        each = zip(taus, start, shares, strict=True)
        splits = [
            Split.around(sample, tau, rough, seen, share, len(taus) == 1)
            for tau, rough, share in each
        ]
        start = np.array([split.pilot for split in splits])
    is_tiny = len(sample) * len(taus) <= BATCH_ROWS and isinstance(sample.matrix, Dense)
    guards = [] if is_tiny else [Guard.around(sample, step) for step in np.diff(start, axis=0)]
    while True:
        optimum = _solve_reduced(sample, taus, start, splits, guards)
        curves, steps = optimum.coefficients, np.diff(optimum.coefficients, axis=0)
        admitted = [split.admit_misjudged(curves[k]) for k, split in enumerate(splits)]
        admitted += [
            g.admit_closer_than(-sample.noise(curves), steps[k]) for k, g in enumerate(guards)
        ]
        if not any(admitted):
            return optimum


def _solve_reduced(
    sample: Sample, taus: Array, start: Array, splits: list[Split], guards: list[Guard]
) -> Optimum:
    """With no splits every row takes part, and with no guards every row is guarded."""
    levels, weight = np.eye(len(taus)), float(sample.weights.mean())
    steps, runs = np.diff(levels, axis=0), []
    if splits:
        reduced = [split.reduced() for split in splits]
        for pieces, level, tau in zip(reduced, levels, taus, strict=True):
            runs += [_data(piece, level, tau) for piece in pieces]
        spread = np.mean(
            [sample.spread(r[0].residuals(b)) for r, b in zip(reduced, start, strict=True)]
        )
    else:
        if isinstance(sample.matrix, Dense):
            runs.append(_data(sample, levels, taus[:, None]))
        else:
            runs += [_data(sample, level, tau) for level, tau in zip(levels, taus, strict=True)]
        spread = np.mean([sample.spread(sample.residuals(rough)) for rough in start])
    held = [(guard.matrix(), step) for guard, step in zip(guards, steps, strict=False)]
    for matrix, contrast in held or [(sample.matrix, steps)] * (len(taus) > 1):
        zeros = np.zeros(matrix.shape[0] * (contrast.size // len(taus)))
        runs.append((matrix, contrast, zeros, zeros + 10 * weight * len(sample) * len(taus), zeros))
    matrices, contrasts, *vectors = zip(*runs, strict=True)
    whole = matrices[0] if len(runs) == 1 else Stack(matrices, contrasts)
    y, up, down = map(np.concatenate, vectors)
    programme = Programme(whole, y, up, down, weight, float(spread))
    return _finished(programme, interior_point(programme, start.ravel()), sample, splits)


def _data(sample: Sample, contrast: Array, tau: Array | float) -> Run:
    up, down = tau * sample.weights, (1 - tau) * sample.weights
    return sample.matrix, contrast, np.resize(sample.y, up.size), up.ravel(), down.ravel()


def _finished(programme: Programme, point: Point, sample: Sample, splits: list[Split]) -> Optimum:
    """Move to a corner and check it. Vast outliers can call for a solve on another scale."""
    for last in (False, False, True):
        corner = nearest_corner(programme, point)
        noise, sizes = sample.noise(corner), np.abs(programme.residuals(corner)[programme.down > 0])
        proven = programme.proves(corner, point.dual, noise)
        finest = usual_size(sizes, 1e-10 * programme.spread + noise, np.inf, share=0.02)
        if last or (proven and finest > 1e-5 * programme.spread):
            break
        programme = replace(programme, spread=10 * finest if proven else sizes.mean() + noise)
        point = interior_point(programme, corner)
    coefficients = corner.reshape(-1, sample.matrix.shape[1])
    duals, first = [], 0
    for k in range(len(coefficients)):
        near = splits[k].near if splits else np.arange(len(sample))
        below = splits[k].slopes < 0 if splits else np.zeros(len(sample), bool)
        duals.append(Dual(near, point.dual[first : first + len(near)], below))
        first += len(near) + bool(splits)  # the far rows' stand-in comes after the near ones
    return Optimum(coefficients, duals, programme.gap(corner, point.dual), proven)


def _is_small(sample: Sample) -> bool:
    return len(sample) <= FEW_ROWS and isinstance(sample.matrix, Dense)


def _batches(count: int, sample: Sample) -> list[Index]:
    return np.array_split(np.arange(count), min(count, 1 + count * len(sample) // BATCH_ROWS))


def _side_by_side(sample: Sample, tau: Array | float, weights: Array, starts: Array) -> Programme:
    spread = sample.spread(sample.residuals(starts[len(starts) // 2]))
    up, down = tau * weights, (1 - tau) * weights
    return Programme(sample.matrix, sample.y, up, down, float(weights.mean()), spread)
