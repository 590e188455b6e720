"""Finding the unpenalised columns that the data cannot tell apart."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.design.parametric import collinear, too_few_rows

TOLERANCE = 1e-11


def redundant_columns(
    gram: Array,
    free: Index,
    optional: Index,
    owners: list[str],
    names: tuple[str, ...],
    n_rows: int,
) -> list[int]:
    """The `optional` columns that earlier `free` ones already span. Any other is an error.

    In x + s(x), or s(x) + te(x, z), the straight line in x is there twice. Dropping the second
    changes no fitted value, because neither is penalised.
    """
    kept = list(free)
    redundant: list[int] = []
    while kept:
        block = gram[np.ix_(kept, kept)]
        root, failed_at = lapack.dpotrf(block, lower=True)
        dependent = np.diag(root) ** 2 <= TOLERANCE * np.diag(block)
        if failed_at:
            dependent[failed_at - 1] = True
        if not dependent.any():
            break
        last = int(np.argmax(dependent))
        column = kept.pop(last)
        if n_rows <= last:
            raise too_few_rows(n_rows, len(free) - len(redundant))
        if column not in optional:
            earlier = np.linalg.cholesky(block[:last, :last])
            half = solve_triangular(earlier, block[:last, last], lower=True)
            shares = solve_triangular(earlier.T, half) ** 2 * np.diag(block)[:last]
            partners = np.flatnonzero(shares > TOLERANCE * block[last, last])
            raise collinear(names[column], [owners[kept[i]] for i in partners])
        redundant.append(int(column))
    return redundant
