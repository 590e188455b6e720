"""The linear programme of quantile regression, and an interior point method that solves it.

The primal splits each residual r = y − Xβ into parts u − v, and minimises Σ up·u + down·v. The dual
maximises yᵀd, where Xᵀd = 0 and −down ≤ d ≤ up. For any β and any such d, the loss exceeds yᵀd by
Σ u(up − d) + v(d + down) ≥ 0, so a pair for which that gap is zero proves that both are optimal.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from flexreg_lab.bases.band import Array
from flexreg_lab.quantile.linear.matrices import Dense, Stack

MAX_STEPS = 300
TOLERANCE = 1e-13
SIGNS = np.array([[-1.0], [1.0]])


@dataclass(frozen=True, eq=False)
class Programme:
    """A row costs `up` for each unit that y is above the fit, and `down` for each unit below.

    `weight` is the cost of a usual row, and `spread` is the size of a usual residual.
    """

    matrix: Dense | Stack
    y: Array
    up: Array
    down: Array
    weight: float
    spread: float

    def gap(self, coefficients: Array, dual: Array) -> float:
        """The most by which the loss at these coefficients can exceed its minimum."""
        residuals = self.y - self.matrix @ coefficients
        # A constraint, which has no cost below, is held to account apart from the loss.
        slopes = np.where((residuals > 0) & (self.down > 0), self.up, -self.down)
        return float(np.abs(slopes - dual) @ np.abs(residuals))


@dataclass(frozen=True, eq=False)
class Point:
    """`stiffness` grows without limit for the rows that the fit passes through, and else fades."""

    coefficients: Array
    dual: Array
    stiffness: Array
    converged: bool


def interior_point(programme: Programme, start: Array) -> Point:
    """Follow the path on which every u(up − d) and v(d + down) equals μ, as μ falls to zero.

    Each step is Newton's, with Mehrotra's correction, and costs one weighted least squares.
    """
    matrix, coefficients = programme.matrix, start.copy()
    residuals = programme.y - matrix @ start
    parts, room = _on_the_path(programme, residuals)
    enough = TOLERANCE * programme.weight * programme.spread
    unmet = np.ones(2)
    for _ in range(MAX_STEPS):
        dual, mu = room[1] - programme.down, np.vdot(parts, room) / parts.size
        ratios = parts / room
        stiffness = 1 / (ratios[0] + ratios[1])
        if converged := mu < enough and unmet.max() < 1e-11:
            break
        root = _cholesky(matrix.gram(stiffness))

        # First aim straight at μ = 0. How far that gets says what μ is within reach.
        pull, target = residuals, 0.0
        for correcting in (False, True):
            step = lapack.dpotrs(root, matrix.transpose_times(dual + stiffness * pull))[0]
            moves = matrix @ step
            room_step = SIGNS * (stiffness * (pull - moves))
            parts_step = target - parts - ratios * room_step
            primal, dual_length = _longest(parts, parts_step), _longest(room, room_step)
            if not correcting:
                reached = np.vdot(parts + primal * parts_step, room + dual_length * room_step)
                aim = mu * (reached / parts.size / mu) ** 3
                target = (aim - parts_step * room_step) / room
                pull = residuals + target[1] - target[0]
        coefficients += primal * step
        residuals -= primal * moves
        parts += primal * parts_step
        room += dual_length * room_step
        unmet *= 1 - primal, 1 - dual_length
    return Point(coefficients, dual, stiffness, bool(converged))


def _on_the_path(programme: Programme, residuals: Array) -> tuple[Array, Array]:
    """The parts (u, v) and the dual's room (up − d, d + down), with all their products equal."""
    mu = START * programme.weight * programme.spread
    # A constraint begins as if it held, and the steps make that true.
    residuals = np.where(programme.down > 0, residuals, -np.abs(residuals) - programme.spread)
    width, size = 2 * mu / (programme.up + programme.down), np.abs(residuals)
    smaller = width * (1 + width / (size + np.hypot(size, width))) / 2
    parts = smaller + np.maximum(-SIGNS * residuals, 0)
    return parts, mu / parts


START = 1.0


def _longest(values: Array, step: Array) -> float:
    """The share of a step that keeps the values positive."""
    return 0.9995 / max(-float((step / values).min()), 0.9995)


def _cholesky(gram: Array) -> Array:
    """A slight ridge keeps still the directions in which the optimum is not unique."""
    diagonal = gram.diagonal() + 1e-6 * gram.trace() / len(gram)
    for ridge in (1e-14, 1e-11, 1e-8, 1e-5):
        root, failed = lapack.dpotrf(gram + np.diag(ridge * diagonal), clean=False)
        if not failed:
            break
    return root
