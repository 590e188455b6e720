"""The rows of a quantile regression, and the rough facts about them that the solver starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.quantile.linear.matrices import Matrix, quickest, ridged

THINNING = 10


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to be fitted. `rounding` is a size far below that of any but the tiniest y."""

    matrix: Matrix
    y: Array
    weights: Array
    rounding: float

    @classmethod
    def of(cls, matrix: Matrix, y: Array, weights: Array) -> "Sample":
        return cls(quickest(matrix), y, weights, 1e-12 * usual_size(y, 0, otherwise=1, share=0.05))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def effective_size(self) -> float:
        """The number of equally weighted rows that would be as precise."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def take(self, rows: Index, in_full: bool = True) -> "Sample":
        """Writing the matrix out in full pays if it is small or will be used many times."""
        matrix = quickest(self.matrix.take(rows)) if in_full else self.matrix.take(rows)
        return Sample(matrix, self.y[rows], self.weights[rows], self.rounding)

    @cached_property
    def thinned(self) -> "Sample":
        """One row at random from each run, so that neither sorted nor periodic rows mislead."""
        firsts = np.arange(0, len(self) - THINNING + 1, THINNING)
        rows = firsts + np.random.default_rng(0).integers(THINNING, size=len(firsts))
        return self.take(rows, in_full=len(rows) < 30_000)

    def residuals(self, coefficients: Array) -> Array:
        return self.y - self.matrix @ coefficients

    def noise(self, coefficients: Array) -> float:
        """The largest residual that may be nothing but rounding, in a fit of this size."""
        return self.rounding + 1e-12 * float(np.abs(coefficients).max())

    def spread(self, residuals: Array) -> float:
        """The size of a usual residual, leaving out those of the rows that the fit meets."""
        return usual_size(residuals, self.rounding, otherwise=1e12 * self.rounding)

    def least_squares(self, y: Array) -> Array:
        gram = ridged(self.matrix.gram(self.weights), 1e-14)
        return np.linalg.solve(gram, self.matrix.transpose_times(self.weights * y))

    def rough_fits(self, taus: Array) -> Array:
        """For each level, the mean with its outliers pulled in, moved up or down to that level."""
        reach = 100 * self.spread(self.y)
        y = np.clip(self.y, -reach, reach)
        mean, one = self.least_squares(y), self.least_squares(np.ones(len(y)))
        return mean + np.outer(np.sort(y - self.matrix @ mean)[(taus * len(y)).astype(int)], one)


def usual_size(values: Array, zero: float, otherwise: float, share: float = 0.5) -> float:
    """A quantile of the sizes beyond `zero`, judged from a few thousand of them where possible."""
    for step in (1 + len(values) // 2003, 1):
        sizes = np.abs(values[::step])
        if len(sizes := sizes[sizes > zero]):
            place = int(share * len(sizes))
            return float(np.partition(sizes, place)[place])
    return otherwise
