"""The limits of a density, and the reflections that keep its mass inside them."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array

MAX_REFLECTIONS = 200


@dataclass(frozen=True)
class Bounds:
    low: float = -np.inf
    high: float = np.inf

    def holds(self, x: Array) -> NDArray[np.bool_]:
        return (x >= self.low) & (x <= self.high)

    def images(self, x: Array, reach: float) -> list[Array]:
        """The reflections of x in the bounds, and of those in turn, as far out as `reach`."""
        width = self.high - self.low
        if np.isinf(width):
            return [2 * end - x for end in (self.low, self.high) if np.isfinite(end)]
        if reach > MAX_REFLECTIONS * width:
            raise ValueError("The bandwidth is many times the distance between the bounds.")
        images, below, above = [], x, x
        for _ in range(int(np.ceil(reach / width))):
            below, above = 2 * self.low - above, 2 * self.high - below
            images += [below, above]
        return images

    def folded(self, x: Array) -> Array:
        """Each value reflected until it is inside."""
        width = self.high - self.low
        if np.isfinite(width):
            return self.high - np.abs((x - self.low) % (2 * width) - width)
        return np.where(self.holds(x), x, *(self.images(x, 0) or [x]))


def read_bounds(bounds: Any, x: Array, names: tuple[str, ...]) -> tuple[Bounds, ...]:
    """A (low, high) for one variable, or one for each of two. None stands for no limit."""
    if bounds is None:
        return (Bounds(),) * len(x)
    try:
        pairs = [(None, None) if p is None else p for p in ([bounds] if len(x) == 1 else bounds)]
        ends = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in pairs]
    except (TypeError, ValueError):
        ends = []
    if len(ends) != len(x) or not all(
        isinstance(a, Real) and isinstance(b, Real) and a < b for a, b in ends
    ):
        example = "(0, None)" if len(x) == 1 else "[(0, None), (0, 1)]"
        raise ValueError(f"bounds gives (low, high) for each variable: {example}, not {bounds!r}.")
    limits = tuple(Bounds(float(a), float(b)) for a, b in ends)
    for limit, values, name in zip(limits, x, names, strict=True):
        if (outside := values[~limit.holds(values)]).size:
            raise ValueError(
                f"{name!r} is outside its bounds in {len(outside)} rows, with values such as "
                f"{outside[0]:g}. Widen the bounds or remove those rows."
            )
    return limits
