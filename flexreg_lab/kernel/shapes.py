"""The kernels. Each is a density with unit variance, so a bandwidth is a standard deviation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flexreg_lab.bases.band import Array


@dataclass(frozen=True)
class Kernel:
    """w(u), which is zero or negligible beyond ±`reach`. `roughness` is α(w) = ∫w(u)²du.

    >>> KERNELS["box"]([0, 2]).round(3)
    array([0.289, 0.   ])
    """

    name: str
    profile: Callable[[Array], Array]
    reach: float
    roughness: float

    def __call__(self, u: Array) -> Array:
        return self.profile(np.asarray(u, dtype=float))

    def overlap(self, shift: Array) -> Array:
        """∫w(u)w(u + shift)du, as a share of its value at no shift."""
        u = np.linspace(0, 2 * self.reach, 801)
        w = self(u - self.reach)
        return np.interp(np.abs(shift), u, np.correlate(w, w, "full")[len(u) - 1 :] / (w @ w))

    def draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        """Random values with this density, by inverting its distribution function."""
        edges = np.linspace(-self.reach, self.reach, 4001)
        mass = np.append(0, self((edges[1:] + edges[:-1]) / 2).cumsum())
        return np.interp(rng.random(size), mass / mass[-1], edges)


def _gaussian(u: Array) -> Array:
    return np.exp(-0.5 * u * u) / np.sqrt(2 * np.pi)


def _epanechnikov(u: Array) -> Array:
    return np.maximum(1 - u * u / 5, 0) * (0.75 / np.sqrt(5))


def _triangular(u: Array) -> Array:
    return np.maximum(np.sqrt(6) - np.abs(u), 0) / 6


def _box(u: Array) -> Array:
    return (np.abs(u) <= np.sqrt(3)) / np.sqrt(12)


GAUSSIAN = Kernel("gaussian", _gaussian, 10.0, 0.5 / np.pi**0.5)
KERNELS = {
    kernel.name: kernel
    for kernel in (
        GAUSSIAN,
        Kernel("epanechnikov", _epanechnikov, 5**0.5, 0.6 / 5**0.5),
        Kernel("triangular", _triangular, 6**0.5, 6**0.5 / 9),
        Kernel("box", _box, 3**0.5, 12**-0.5),
    )
}


def kernel_named(name: str) -> Kernel:
    key = str(name).lower()
    key = {"normal": "gaussian", "rectangular": "box", "uniform": "box"}.get(key, key)
    if key not in KERNELS:
        raise ValueError(f"kernel must be one of {list(KERNELS)}, not {name!r}.")
    return KERNELS[key]
