"""The columns of the terms that carry no penalty, coded as R codes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag, solve_triangular

from flexreg_lab import bases
from flexreg_lab.bases.band import Array
from flexreg_lab.bases.basis import LINEAR, Basis, Dense, Indicators
from flexreg_lab.bases.checks import MAX_FUNCTIONS, whole_number
from flexreg_lab.bases.smooths import sorted_quantiles
from flexreg_lab.bases.splines import straight_at_ends
from flexreg_lab.design.formula import Part
from flexreg_lab.design.frame import ModelFrame
from flexreg_lab.design.matrix import BLOCK_ROWS, ONE, Source

SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class ParametricTerm:
    label: str
    basis: Basis
    labels: tuple[str, ...]
    names: tuple[str, ...]


def parametric_terms(frame: ModelFrame) -> list[ParametricTerm]:
    """A factor loses its first level where the rest of its term is already in the model."""
    terms = []
    spanned: list[set[Any]] = []
    if frame.formula.intercept:
        terms.append(ParametricTerm("Intercept", Basis.of(LINEAR), (ONE,), ("Intercept",)))
        spanned.append(set())
    for parts in frame.formula.parametric:
        label, keys = ":".join(part.label for part in parts), {part.label for part in parts}
        labels = tuple(part.covariates[0].label for part in parts)
        require_room(label, prod(len(frame.levels.get(name, "x")) for name in labels))
        coded = [_coded(part, frame, keys - {part.label} in spanned) for part in parts]
        require_room(label, prod(basis.size for basis, _ in coded))
        names = tuple(":".join(pieces) for pieces in product(*(names for _, names in coded)))
        terms.append(
            ParametricTerm(label, bases.tensor_product([b for b, _ in coded]), labels, names)
        )
        spanned.append(keys)
        spanned.extend(keys - {part.label} for part in parts if part.label in frame.levels)
    return terms


def require_room(label: str, size: int) -> None:
    if size > MAX_FUNCTIONS:
        raise ValueError(
            f"{label} needs {size} coefficients, and the limit for a model is {MAX_FUNCTIONS}. "
            "Lower k or merge levels. Is a column of numbers or dates stored as text?"
        )


def level_names(levels: pd.Index) -> list[str]:
    return [f"{level:.15g}" if isinstance(level, float) else str(level) for level in levels]


def orthonormalised(
    terms: list[ParametricTerm], frame: ModelFrame
) -> tuple[list[Source], Array, Array]:
    """Local functions F, their transform T, and the triangular M, such that FT = PM is nearly
    orthonormal, where P holds the terms' own columns.

    Cross-products square the condition number. Columns such as year and year² cannot afford that,
    so they are mixed before any product is taken. B-splines can, and so stay sparse.
    """
    triangle = _triangle(terms, frame)
    mix = solve_triangular(triangle, np.eye(len(triangle)))
    if len(terms) <= 3 and np.linalg.cond(triangle / np.linalg.norm(triangle, axis=0)) < 200:
        sources = [Source(term.basis.functions, term.labels) for term in terms]
        return sources, block_diag(*(term.basis.transform for term in terms)) @ mix, mix
    labels = tuple(label for term in terms for label in term.labels)
    mixed = partial(_mixed, tuple(term.basis for term in terms), mix)
    return [Source(Dense(mixed, len(mix), len(labels)), labels)], np.eye(len(mix)), mix


def _triangle(terms: list[ParametricTerm], frame: ModelFrame) -> Array:
    """R with RᵀR close to PᵀP / n. Collinear columns are an error."""
    labels = tuple(label for term in terms for label in term.labels)
    owners = [term.label for term in terms for _ in term.names]
    members, identity = tuple(term.basis for term in terms), np.eye(len(owners))
    covariates = [frame.rows.covariates.get(k, np.broadcast_to(1.0, len(frame))) for k in labels]
    # A sample of rows will do, unless it misses a rare level.
    for step in dict.fromkeys([max(len(frame) // SAMPLE_ROWS, 1), 1]):
        sample, triangle = _sample(covariates, step), np.zeros_like(identity)
        for rows in np.array_split(sample, 1 + len(sample) // BLOCK_ROWS):
            block = _mixed(members, identity, *(x[rows] for x in covariates)).T
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
        lengths = np.linalg.norm(triangle, axis=0)
        dependent = np.abs(np.diag(triangle)) <= (1e-11 if step == 1 else 1e-6) * lengths
        if not dependent.any():
            return triangle / np.sqrt(len(sample))
    if len(frame) < len(owners):
        raise too_few_rows(len(frame), len(owners))
    last = int(np.argmax(dependent))
    shares = solve_triangular(triangle[:last, :last], triangle[:last, last]) * lengths[:last]
    partners = [owners[i] for i in np.flatnonzero(np.abs(shares) > 1e-6 * lengths[last])]
    raise collinear([name for term in terms for name in term.names][last], partners)


def _sample(covariates: list[NDArray], step: int) -> NDArray:
    """Rows `step` apart, and every row in a covariate's far tails, where leverage is high."""
    chosen = np.zeros(len(covariates[0]), bool)
    chosen[::step] = True
    for x in covariates:
        if step > 1 and x.strides != (0,):  # the intercept has no tails
            low, high = np.quantile(x[::step], [0.005, 0.995])
            chosen |= (x < low) | (x > high)
    return np.flatnonzero(chosen)


def collinear(name: str, partners: list[str]) -> ValueError:
    others = [label for label in dict.fromkeys(partners) if label != "Intercept"]
    if not others:
        return ValueError(f"{name!r} is constant in the rows used. Remove it from the formula.")
    return ValueError(
        f"{name!r} is collinear with {', '.join(others)}, so their effects cannot be told apart. "
        "Remove one of the terms, merge rare levels, or use a smaller basis."
    )


def too_few_rows(n_rows: int, n_coefficients: int) -> ValueError:
    return ValueError(
        f"The model has {n_coefficients} unpenalised coefficients and only {n_rows} complete "
        "rows. Use fewer terms or more data."
    )


def _mixed(members: tuple[Basis, ...], mix: Array, *covariates: NDArray) -> Array:
    remaining, blocks = iter(covariates), []
    for basis in members:
        band = basis.functions.band(*(next(remaining) for _ in range(basis.functions.arity)))
        blocks.append(basis.transform.T @ band.toarray().T)
    return mix.T @ np.vstack(blocks)


def _coded(part: Part, frame: ModelFrame, contrasts: bool) -> tuple[Basis, list[str]]:
    label = part.covariates[0].label
    if part.function is not None:
        x = frame.numbers(label)
        try:
            basis = EXPANSIONS[part.function](x, **part.options)
        except (TypeError, ValueError) as error:
            raise ValueError(f"In {part.label}: {error}") from None
        numbered = [f"{part.label}[{i + 1}]" for i in range(basis.size)]
        return basis, numbered if basis.size > 1 else [part.label]
    if label not in frame.levels:
        return Basis.of(LINEAR), [label]
    levels = level_names(frame.levels[label])
    if len(levels) == 1:
        raise collinear(label, [])
    kept = slice(int(contrasts), None)
    basis = Basis(Indicators(len(levels)), np.eye(len(levels))[:, kept])
    return basis, [f"{label}[{level}]" for level in levels[kept]]


def _regression_spline(
    x: Array,
    df: Any = None,
    knots: Any = None,
    degree: Any = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
    *,
    n_constraints: int = 0,
) -> Basis:
    """As in R, `knots` lists the interior knots, and `df` puts them at quantiles of x."""
    low, high = (x.min(), x.max()) if Boundary_knots is None else Boundary_knots
    if knots is None:
        least = whole_number(degree, "degree", 0) + bool(intercept) - n_constraints
        count = 0 if df is None else whole_number(df, "df", least) - least
        inside = np.sort(x if Boundary_knots is None else x[(x >= low) & (x <= high)])
        shares = np.linspace(0, 1, count + 2)[1:-1]
        knots = sorted_quantiles(inside, shares)
        if (np.diff([low, *knots, high]) <= 0).any():  # heavy ties would pile knots on each other
            knots = sorted_quantiles(np.unique(inside), shares)
    interior = np.sort(np.atleast_1d(knots))
    if ((interior <= low) | (interior >= high)).any():
        raise ValueError(f"knots lists the interior knots, strictly between {low:g} and {high:g}.")
    basis = bases.bspline([low, *interior, high], degree, clamped=True)
    return basis if intercept else _without_first(basis)


def _natural_spline(x: Array, **options: Any) -> Basis:
    return straight_at_ends(_regression_spline(x, **options, n_constraints=2))


def _polynomial(x: Array, degree: Any = 1, raw: bool = False) -> Basis:
    if whole_number(degree, "degree", 1) >= len(np.unique(x)):
        raise ValueError("the degree must be less than the number of distinct values.")
    return _without_first(
        bases.polynomial(degree) if raw else bases.orthogonal_polynomial(x, degree)
    )


def _fourier(x: Array, period: Any = None, harmonics: Any = 1) -> Basis:
    if period is None:
        raise ValueError("give the period, as in fourier(day, period=365, harmonics=2).")
    return _without_first(bases.fourier(period, whole_number(harmonics, "harmonics", 1)))


def _scaled(x: Array, center: Any = True, scale: Any = True) -> Basis:
    centre = x.mean() if center is True else float(center)
    spread = np.sqrt(np.sum((x - centre) ** 2) / (len(x) - 1)) if scale is True else scale or 1
    return bases.polynomial(1).combined(np.array([[-centre], [1]]) / spread)


def _without_first(basis: Basis) -> Basis:
    return Basis(basis.functions, basis.transform[:, 1:])


EXPANSIONS: dict[str, Callable[..., Basis]] = {
    "bs": _regression_spline,
    "ns": _natural_spline,
    "poly": _polynomial,
    "fourier": _fourier,
    "scale": _scaled,
}
