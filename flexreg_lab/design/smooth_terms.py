"""From s(), te() and ti() in a formula to penalised bases."""

from dataclasses import dataclass, fields
from math import prod
from typing import Any

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.bases.basis import LINEAR, Basis, Functions, Indicators, Product, tensor_product
from flexreg_lab.bases.checks import MAX_FUNCTIONS
from flexreg_lab.bases.penalised import Penalised, orthogonal_complement, penalised_product
from flexreg_lab.bases.smooths import CYCLIC, KINDS, Options, default_spline, thin_plate_spline
from flexreg_lab.design.formula import Part
from flexreg_lab.design.frame import ModelFrame
from flexreg_lab.design.matrix import Source
from flexreg_lab.design.parametric import require_room

OPTION_NAMES = [field.name for field in fields(Options)]
MARGIN_SIZE = 5


@dataclass(frozen=True, eq=False)
class SmoothTerm:
    """A smooth before it is centred. A factor `by` makes a copy of it for each level."""

    part: Part
    smooth: Penalised
    source: Source
    needs_centring: bool
    fixed: tuple[float | None, ...]
    edf: float | None

    @property
    def size(self) -> int:
        """The number of coefficients in all its copies."""
        basis = self.smooth.basis
        return self.source.functions.size // basis.functions.size * basis.size

    @property
    def is_random(self) -> bool:
        return self.part.options.get("bs") == "re"


def smooth_term(part: Part, frame: ModelFrame) -> SmoothTerm:
    is_random = part.options.get("bs") == "re"
    labels = tuple(covariate.label for covariate in part.covariates)
    covariates = [] if is_random else [frame.numbers(label) for label in labels]
    try:
        if len(set(labels)) < len(labels):
            raise ValueError("a covariate is repeated.")
        if is_random:
            smooth = _random_effect(part, labels, frame)
        elif part.function == "s":
            smooth = _single(covariates, part.options.get("bs"), _options(part.options))
        else:
            smooth = _tensor(part, covariates)
        fixed, edf = _smoothness(part.options, len(smooth.penalties))
    except (TypeError, ValueError) as error:
        raise ValueError(f"In {part.label}: {error}") from None

    functions = smooth.basis.functions
    needs_centring = not is_random and part.function != "ti"
    if part.by is not None:
        levels = frame.levels.get(part.by.label)
        multiplier: Functions = LINEAR if levels is None else Indicators(len(levels))
        if levels is None:
            frame.numbers(part.by.label)
            needs_centring = False  # z f(x) has no constant to confuse with the intercept
        require_room(part.label, multiplier.size * smooth.basis.size)
        functions, labels = Product((multiplier, functions)), (part.by.label, *labels)
    return SmoothTerm(part, smooth, Source(functions, labels), needs_centring, fixed, edf)


def _options(given: dict[str, Any]) -> Options:
    return Options(**{name: given.get(name) for name in OPTION_NAMES})


def _single(covariates: list[Array], kind: Any, options: Options) -> Penalised:
    if kind is not None and (not isinstance(kind, str) or kind not in KINDS):
        raise ValueError(f"bs={kind!r} is unknown. Choose from {[*KINDS, 're']}.")
    if len(covariates) > 1:
        if kind not in (None, "tp"):
            raise ValueError(f'bs="{kind}" takes one covariate. For a surface use te().')
        return thin_plate_spline(np.column_stack(covariates), options, unit_free=kind is None)
    if kind is None and options.period is None:
        return default_spline(covariates[0], options)
    return KINDS[kind or "cc"](covariates[0], options)


def _tensor(part: Part, covariates: list[Array]) -> Penalised:
    count = len(covariates)
    if count > 3:
        raise ValueError("a tensor product takes at most three covariates.")
    given = {name: _for_each(part.options.get(name), name, count) for name in ["bs", *OPTION_NAMES]}
    if not isinstance(part.options.get("period"), list) and set(given["bs"]) & set(CYCLIC):
        given["period"] = [part.options.get("period") if b in CYCLIC else None for b in given["bs"]]
    margins = []
    for i, x in enumerate(covariates):
        own = {name: values[i] for name, values in given.items()}
        if own["k"] is None and np.size(own["knots"]) <= 2:
            own["k"] = min(MARGIN_SIZE, max(len(np.unique(x)), 3))
        kind = own["bs"] or ("cr" if own["period"] is None else "cc")
        margin = _single([x], kind, _options(own))
        n_free = int(margin.unpenalised.sum())
        if part.function == "ti":
            sums = margin.basis.functions.band(x).transpose_times(np.ones(len(x)))
            n_free -= 1
            margin = margin.combined(orthogonal_complement(sums @ margin.basis.transform), n_free)
        if kind not in ("cr", "cc"):
            margin = _in_terms_of_values(margin, x, n_free)
        margins.append(margin)
    if prod(margin.basis.size for margin in margins) > MAX_FUNCTIONS:
        raise ValueError(f"k is for each margin, and their product is over {MAX_FUNCTIONS}.")
    return penalised_product(margins)


def _in_terms_of_values(margin: Penalised, x: Array, n_free: int) -> Penalised:
    """Make the coefficients the curve's values at even steps.

    A tensor product's penalty sums the roughness along one margin over the other margins'
    coefficients, and that approximates an integral when they are values (Wood 2006).
    """
    values = margin.basis(np.linspace(x.min(), x.max(), margin.basis.size))
    if np.linalg.cond(values) > 1e10:
        return margin
    return margin.combined(np.linalg.inv(values), n_free)


def _for_each(value: Any, name: str, count: int) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} needs one entry, or a list of {count}.")
    return list(value)


def _random_effect(part: Part, labels: tuple[str, ...], frame: ModelFrame) -> Penalised:
    _options(part.options).refuse(*OPTION_NAMES)
    groups = [frame.levels[label] for label in labels if label in frame.levels]
    if part.function != "s" or not groups:
        raise ValueError('a random effect needs groups, as in s(x, factor(group), bs="re").')
    if any(levels.dtype == float and (levels % 1).any() for levels in groups):
        raise ValueError("its groups are labelled by fractions. Is this a column of measurements?")
    require_room(part.label, prod(len(levels) for levels in groups))
    margins = [Indicators(len(frame.levels[k])) if k in frame.levels else LINEAR for k in labels]
    basis = tensor_product([Basis.of(margin) for margin in margins])
    return Penalised(basis, np.ones((1, basis.size)))


def _smoothness(given: dict[str, Any], count: int) -> tuple[tuple[float | None, ...], float | None]:
    """The λ fixed for each penalty, if any, and the target edf, if any."""
    if sum(given.get(name) is not None for name in ("penalty", "edf")) + bool(given.get("fx")) > 1:
        raise ValueError("give only one of penalty, edf and fx.")
    fixed = _for_each(0 if given.get("fx") else given.get("penalty"), "penalty", count)
    if not all(value is None or 0 <= value < np.inf for value in fixed):
        raise ValueError("penalty must be a finite number, zero or more.")
    edf = None if given.get("edf") is None else float(given["edf"])
    return tuple(None if value is None else float(value) for value in fixed), edf
