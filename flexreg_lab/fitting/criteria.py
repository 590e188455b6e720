"""What the choice of λ minimises, with derivatives in ρ = log λ.

Every penalty is diagonal, so a trace such as tr(A⁻¹SⱼA⁻¹Sₖ) is sⱼᵀ(A⁻¹ ∘ A⁻¹)sₖ. Every criterion
is scaled like a negative log-likelihood, so one tolerance suits them all.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.fitting.likelihood import Likelihood
from flexreg_lab.fitting.penalised import Cholesky, Solution


class Criterion(Protocol):
    @property
    def name(self) -> str: ...

    uses_expected_weights: ClassVar[bool]

    def value(self, fit: Solution) -> float: ...

    def derivatives(self, fit: Solution) -> tuple[Array, Array]:
        """The gradient and Hessian, holding the IRLS weights fixed."""

    def sensitivity(self, fit: Solution) -> Array:
        """The derivative with respect to XᵀWX, through which changing weights act."""

    def score(self, fit: Solution) -> float:
        """The value on its conventional scale."""


@dataclass(frozen=True, eq=False)
class MarginalLikelihood:
    """Minus the log-likelihood with the coefficients integrated out, by Laplace's method.

    REML integrates over all of them and ML over the penalised ones (Wood 2011):
    (D + βᵀSβ) / 2φ − saturated(φ) + ½ log|XᵀWX + S| − ½ log|S|₊ − (M / 2) log 2πφ,
    where M counts the unpenalised coefficients integrated over.
    """

    likelihood: Likelihood
    restricted: bool
    uses_expected_weights: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return "REML" if self.restricted else "ML"

    def value(self, fit: Solution) -> float:
        scale, penalised = self._scale(fit), fit.penalty > 0
        volume = self._factor(fit).log_determinant - np.log(fit.penalty[penalised]).sum()
        volume -= self._n_free(fit) * np.log(2 * np.pi * scale)
        return float(
            fit.penalised_deviance / scale + volume
        ) / 2 - self.likelihood.saturated_in_scale(scale)

    def derivatives(self, fit: Solution) -> tuple[Array, Array]:
        scale, inverse = self._scale(fit), 2 * self.sensitivity(fit)
        pulls = fit.penalties * fit.coefficients
        roughness = pulls @ fit.coefficients
        shares = fit.penalties / np.where(fit.penalty > 0, fit.penalty, 1)
        gradient = (roughness / scale + fit.penalties @ np.diag(inverse) - shares.sum(axis=1)) / 2
        hessian = np.diag(gradient) + pulls @ fit.slopes.T / scale
        hessian += (shares @ shares.T - fit.penalties @ inverse**2 @ fit.penalties.T) / 2
        if not self.likelihood.family.known_scale:
            hessian -= np.outer(roughness / scale, roughness / fit.penalised_deviance) / 2
        return gradient, hessian

    def sensitivity(self, fit: Solution) -> Array:
        if self.restricted:
            return fit.factor.inverse / 2
        padded, penalised = np.zeros_like(fit.gram), fit.penalty > 0
        padded[np.ix_(penalised, penalised)] = self._factor(fit).inverse / 2
        return padded

    def score(self, fit: Solution) -> float:
        return self.value(fit) - self.likelihood.saturated_in_data

    def _n_free(self, fit: Solution) -> int:
        return int((fit.penalty == 0).sum()) if self.restricted else 0

    def _scale(self, fit: Solution) -> float:
        return self.likelihood.best_scale(fit.penalised_deviance, self._n_free(fit))

    def _factor(self, fit: Solution) -> Cholesky:
        if self.restricted:
            return fit.factor
        penalised = fit.penalty > 0
        return Cholesky(fit.curvature[np.ix_(penalised, penalised)], fit.penalty[penalised])


@dataclass(frozen=True)
class PredictionError:
    """GCV = nD / (n − edf)², or when the scale is known to be one, UBRE = (D + 2 edf) / n − 1."""

    n: int
    known_scale: bool
    uses_expected_weights: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return "UBRE" if self.known_scale else "GCV"

    def score(self, fit: Solution) -> float:
        edf = float(fit.edf.sum())
        if self.known_scale:
            return (fit.deviance + 2 * edf) / self.n - 1
        return self.n * fit.deviance / (self.n - edf) ** 2 if edf < self.n - 0.01 else np.inf

    def value(self, fit: Solution) -> float:
        return self.n / 2 * (self.score(fit) if self.known_scale else np.log(self.score(fit)))

    def derivatives(self, fit: Solution) -> tuple[Array, Array]:
        penalties, slopes, inverse = fit.penalties, fit.slopes, fit.covariance
        spread = inverse @ fit.gram @ inverse
        edf_1 = -penalties @ np.diag(spread)
        edf_2 = np.diag(edf_1) + 2 * penalties @ (inverse * spread) @ penalties.T
        deviance_1 = -2 * slopes @ (fit.penalty * fit.coefficients)
        cross = -2 * (penalties * slopes.sum(axis=0)) @ slopes.T
        deviance_2 = np.diag(deviance_1) + 2 * slopes @ fit.curvature @ slopes.T + cross + cross.T
        per_deviance, per_edf = self._prices(fit)
        hessian = per_deviance * deviance_2 + per_edf * edf_2
        if not self.known_scale:
            hessian -= per_deviance * np.outer(deviance_1, deviance_1 / fit.deviance)
            hessian += per_edf**2 / self.n * np.outer(edf_1, edf_1)
        return per_deviance * deviance_1 + per_edf * edf_1, hessian

    def sensitivity(self, fit: Solution) -> Array:
        return self._prices(fit)[1] * (fit.covariance * fit.penalty) @ fit.covariance

    def _prices(self, fit: Solution) -> tuple[float, float]:
        """The derivatives of the value with respect to the deviance and to the edf."""
        if self.known_scale:
            return 0.5, 1.0
        return self.n / (2 * fit.deviance), self.n / (self.n - fit.edf.sum())


def criterion_for(method: str, likelihood: Likelihood) -> Criterion:
    name = str(method).upper()
    if name in ("REML", "ML"):
        return MarginalLikelihood(likelihood, restricted=name == "REML")
    if name in ("GCV", "UBRE", "GCV.CP"):
        return PredictionError(len(likelihood.y), likelihood.family.known_scale)
    raise ValueError(f'method={method!r} is unknown. Choose "REML", "ML" or "GCV".')
