"""A normal prior meets a normal likelihood. Each is a sum of squares in β, so they stack."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from flexreg_lab.bases.band import Array
from flexreg_lab.design import ModelMatrix


@dataclass(frozen=True, eq=False)
class Squares:
    """‖root (β − centre)‖² + rest."""

    root: Array
    centre: Array
    rest: float = 0.0

    @classmethod
    def of_residuals(cls, matrix: ModelMatrix, y: Array, weights: Array) -> "Squares":
        """Σ weight (y − Xβ)², written about a least-squares solution."""
        centre, residuals = np.zeros(matrix.shape[1]), y
        for _ in range(2):  # the second pass recovers the digits lost to a large constant in y
            products = matrix.gram(weights, residuals)
            centre = centre + np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
            residuals = y - matrix @ centre
        values, axes = np.linalg.eigh(products[:-1, :-1])
        values[values < 1e-14 * values.max()] = 0
        return cls(np.sqrt(values)[:, None] * axes.T, centre, float(weights @ residuals**2))

    @property
    def covariance(self) -> Array:
        """That of the normal density which is proportional to exp(−squares / 2)."""
        inverse = np.linalg.inv(self.root)
        return inverse @ inverse.T


def posterior(prior: Squares, data: Squares, noise_sd: float) -> Squares:
    """Complete the square in prior + data / σ², by a QR factorisation."""
    gap = prior.root @ (prior.centre - data.centre)
    stacked = np.block(
        [[data.root / noise_sd, np.zeros((len(data.root), 1))], [prior.root, gap[:, None]]]
    )
    # Householder's method is accurate on rows of very different sizes if the largest come first.
    order = np.argsort(-np.abs(stacked[:, :-1]).max(axis=1))
    triangle = np.linalg.qr(stacked[order]).R
    root, step = triangle[:-1, :-1], triangle[:-1, -1]
    rest = triangle[-1, -1] ** 2 + data.rest / noise_sd**2
    return Squares(root, data.centre + solve_triangular(root, step), rest)


def log_evidence(prior: Squares, data: Squares, noise_sd: float, n: int) -> float:
    """log p(y), with β integrated out, for n rows of weight 1."""
    after = posterior(prior, data, noise_sd)
    shrinkage = np.linalg.slogdet(prior.root)[1] - np.log(np.abs(np.diag(after.root))).sum()
    return float(shrinkage - after.rest / 2 - n * np.log(2 * np.pi * noise_sd**2) / 2)


def likeliest_noise_sd(prior: Squares, data: Squares, n: int, least: float) -> float:
    """The σ that maximises the evidence. A prior at odds with the data can give it two peaks."""
    from scipy.optimize import minimize_scalar

    def loss(log_sd: float) -> float:
        return -log_evidence(prior, data, np.exp(log_sd), n)

    at_prior_mean = data.rest + np.sum((data.root @ (prior.centre - data.centre)) ** 2)
    low, high = (max(np.sqrt(squares), least) for squares in (data.rest / n, at_prior_mean))
    tried = np.linspace(np.log(low), np.log(high) + 0.1, 25)
    best = int(np.argmin([loss(log_sd) for log_sd in tried]))
    ends = tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)]
    return float(np.exp(minimize_scalar(loss, bounds=ends, options={"xatol": 1e-8}).x))
