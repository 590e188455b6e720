"""Link functions η = g(μ), with the first two derivatives of their inverses."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from flexreg_lab.bases.band import Array


class Link(ABC):
    name: str
    lowest_eta = -np.inf

    @abstractmethod
    def eta(self, mu: Array) -> Array: ...

    @abstractmethod
    def mu(self, eta: Array) -> Array: ...

    @abstractmethod
    def slope(self, eta: Array, mu: Array) -> Array:
        """dμ/dη."""

    @abstractmethod
    def bend(self, eta: Array, mu: Array) -> Array:
        """d²μ/dη² divided by dμ/dη."""


class Identity(Link):
    name = "identity"

    def eta(self, mu: Array) -> Array:
        return mu

    def mu(self, eta: Array) -> Array:
        return eta

    def slope(self, eta: Array, mu: Array) -> Array:
        return np.ones_like(eta)

    def bend(self, eta: Array, mu: Array) -> Array:
        return np.zeros_like(eta)


class Log(Link):
    name = "log"

    def eta(self, mu: Array) -> Array:
        return np.log(mu)

    def mu(self, eta: Array) -> Array:
        return np.exp(np.clip(eta, -300, 300))  # μ² must not overflow

    def slope(self, eta: Array, mu: Array) -> Array:
        return mu

    def bend(self, eta: Array, mu: Array) -> Array:
        return np.ones_like(eta)


class Inverse(Link):
    name = "inverse"
    lowest_eta = 0.0

    def eta(self, mu: Array) -> Array:
        return 1 / mu

    def mu(self, eta: Array) -> Array:
        return np.divide(1, eta, out=np.where(eta <= 0, np.inf, eta), where=eta > 0)

    def slope(self, eta: Array, mu: Array) -> Array:
        return -(mu**2)

    def bend(self, eta: Array, mu: Array) -> Array:
        return -2 * mu


class Sqrt(Link):
    name = "sqrt"
    lowest_eta = 0.0

    def eta(self, mu: Array) -> Array:
        return np.sqrt(mu)

    def mu(self, eta: Array) -> Array:
        return np.maximum(eta, 0) ** 2

    def slope(self, eta: Array, mu: Array) -> Array:
        return 2 * eta

    def bend(self, eta: Array, mu: Array) -> Array:
        return 1 / eta


# The links for probabilities clip η, so that 1 − μ never rounds to zero.


class Logit(Link):
    name = "logit"

    def eta(self, mu: Array) -> Array:
        return special.logit(mu)

    def mu(self, eta: Array) -> Array:
        return 1 / (1 + np.exp(-np.clip(eta, -33, 33)))

    def slope(self, eta: Array, mu: Array) -> Array:
        return mu * (1 - mu)

    def bend(self, eta: Array, mu: Array) -> Array:
        return 1 - 2 * mu


class Probit(Link):
    name = "probit"

    def eta(self, mu: Array) -> Array:
        return special.ndtri(mu)

    def mu(self, eta: Array) -> Array:
        return special.ndtr(np.clip(eta, -7.7, 7.7))

    def slope(self, eta: Array, mu: Array) -> Array:
        return np.exp(-(np.clip(eta, -7.7, 7.7) ** 2) / 2) / np.sqrt(2 * np.pi)

    def bend(self, eta: Array, mu: Array) -> Array:
        return -np.clip(eta, -7.7, 7.7)


class ComplementaryLogLog(Link):
    name = "cloglog"

    def eta(self, mu: Array) -> Array:
        return np.log(-np.log1p(-mu))

    def mu(self, eta: Array) -> Array:
        return -np.expm1(-np.exp(np.clip(eta, -33, 3.5)))

    def slope(self, eta: Array, mu: Array) -> Array:
        return (1 - mu) * np.exp(np.clip(eta, -33, 3.5))

    def bend(self, eta: Array, mu: Array) -> Array:
        return 1 - np.exp(np.clip(eta, -33, 3.5))


LINKS: dict[str, Link] = {
    link.name: link
    for link in (Identity(), Log(), Inverse(), Sqrt(), Logit(), Probit(), ComplementaryLogLog())
}
