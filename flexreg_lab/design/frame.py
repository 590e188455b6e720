"""A formula and a table become checked arrays, under one mask of missing rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexreg_lab.bases.band import Array, Index
from flexreg_lab.design.expression import CONSTANTS, Expression, callers_variables
from flexreg_lab.design.formula import Formula, parse_formula
from flexreg_lab.design.table import (
    Column,
    column_names,
    looks_numeric,
    no_such_column,
    not_numbers,
    read_column,
    read_columns,
    read_numbers,
)


@dataclass(frozen=True, eq=False)
class Rows:
    """The covariates of the complete rows of a table: numbers, or codes for a factor's levels."""

    covariates: dict[str, NDArray]
    offset: Array
    complete: NDArray[np.bool_]
    index: pd.Index

    def spread(self, values: Array) -> Array:
        """One value for each row of the table: these at the complete rows, and NaN elsewhere."""
        if self.complete.all():
            return values
        result = np.full((len(self.complete), *values.shape[1:]), np.nan)
        result[self.complete] = values
        return result


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The rows that a model uses, and what it needs in order to read new rows in the same way.

    `columns` are the table's own columns, such as x. `rows.covariates` are the formula's
    quantities, such as log(x). `levels` has an entry for each of those that is a factor.
    """

    formula: Formula
    columns: dict[str, Column]
    constants: dict[str, Any]
    levels: dict[str, pd.Index]
    rows: Rows
    outcome: Any
    weights: Array
    n_missing: int

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def used(self) -> Index:
        """The positions in the user's table of the rows used."""
        return np.flatnonzero(self.rows.complete)

    @property
    def response(self) -> Array:
        """The response, for a model that needs it to be one column of numbers."""
        label = self.formula.response.label
        if isinstance(self.outcome, pd.Categorical):
            raise not_numbers(label, self.outcome)
        if self.outcome.ndim != 1:
            raise ValueError(f'{label} has two columns, which only family="binomial" takes.')
        return self.outcome

    def numbers(self, label: str) -> Array:
        """A covariate that has to be numeric and to vary."""
        values = self.rows.covariates[label]
        if label in self.levels:
            raise not_numbers(label, pd.Categorical(self.levels[label]))
        if values[0] == values[-1] and values.min() == values.max():
            raise ValueError(f"{label!r} is constant in the rows used. Remove it from the formula.")
        return values

    def read(self, new: Any = None) -> Rows:
        """New rows, read as the old ones were. None gives the rows used in the fit."""
        if new is None:
            index = self.rows.index[self.rows.complete]
            return Rows(self.rows.covariates, self.rows.offset, np.ones(len(self), bool), index)
        return self.evaluate(*self.read_table(new))

    def read_table(
        self, new: Any, needed: list[str] | None = None
    ) -> tuple[dict[str, Column], pd.Index]:
        """The columns of a new table, and its index. Any that is not `needed` is made constant."""
        if new is None:
            return self.columns, self.rows.index[self.rows.complete]
        needed = list(self.columns) if needed is None else needed
        table = _as_table(new, needed)
        given = read_columns(table, needed)
        index = _index(table, given)
        return {
            name: _like(old, given[name], name)
            if name in given
            else old.take(np.zeros(len(index), int))
            for name, old in self.columns.items()
        }, index

    def evaluate(self, columns: dict[str, Column], index: pd.Index) -> Rows:
        """The formula's covariates and offset, from a table's columns."""
        complete = _complete(columns, len(index))
        known = self.constants | {name: c.values[complete] for name, c in columns.items()}
        evaluate = partial(_values, known=known, n=int(complete.sum()))
        covariates = {
            label: _coded(label, evaluate(expression), self.levels.get(label))
            for label, expression in self.formula.covariates.items()
        }
        return Rows(covariates, _offset(self.formula, known, int(complete.sum())), complete, index)

    def as_given(self, label: str, values: Array) -> Any:
        """A covariate's values as the user knows them: levels for codes, and dates for days."""
        if label in self.levels:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            return pd.Categorical.from_codes(codes, self.levels[label])
        return self.columns[label].as_given(values) if label in self.columns else values

    def typical(self) -> dict[str, Any]:
        """A value that occurs in each column: its lower median, or its commonest level."""
        typical = {}
        for name, column in self.columns.items():
            if column.is_numeric:
                typical[name] = column.as_given(np.quantile(column.values, 0.5, method="lower"))
            else:
                typical[name] = column.values.value_counts().idxmax()
        return typical


def read_model(formula: str, data: Any, weights: Any = None) -> ModelFrame:
    """Check the data, and drop each row that has a missing value or no weight.

    `weights` is a vector or the name of a column.
    """
    names = column_names(data)
    parsed = parse_formula(formula, names)
    inputs, constants = _resolve([*parsed.covariates.values(), *parsed.offsets], names)
    outputs, more_constants = _resolve([parsed.response], names)
    columns = read_columns(data, list(dict.fromkeys(inputs + outputs)))
    index = _index(data, columns)
    if len(index) == 0:
        raise ValueError("The data have no rows.")
    prior = read_weights(weights, data, len(index))
    used = present = _complete(columns, len(index))
    if weights is not None:
        present = present & ~np.isnan(prior)
        used = present & (prior > 0)
    if not used.any():
        gaps = {name: int(column.missing.sum()) for name, column in columns.items()}
        raise ValueError(f"No row is complete and has weight. Missing values by column: {gaps}.")
    if not used.all():
        columns, prior = {name: c.take(used) for name, c in columns.items()}, prior[used]
    known = constants | more_constants | {name: c.values for name, c in columns.items()}

    covariates, levels = {}, {}
    groupings = {part.by.label for part in parsed.smooths if part.by}
    for label, expression in parsed.covariates.items():
        values = _values(expression, known, len(prior))
        kind = columns[label].kind if label in columns else None
        if kind == "text" and looks_numeric(values):
            raise not_numbers(label, values)
        if label in groupings and (kind == "logical" or values.dtype == bool):
            values = pd.Categorical(values.astype(bool))
        if isinstance(values, pd.Categorical):
            levels[label] = values.remove_unused_categories().categories
        covariates[label] = _coded(label, values, levels.get(label))

    outcome = _values(parsed.response, known, len(prior))
    return ModelFrame(
        formula=parsed,
        columns={name: columns[name] for name in inputs},
        constants=constants,
        levels=levels,
        rows=Rows(covariates, _offset(parsed, known, len(prior)), used, index),
        outcome=outcome * 1.0 if outcome.dtype == bool else outcome,
        weights=prior,
        n_missing=len(present) - int(np.count_nonzero(present)),
    )


def read_weights(weights: Any, data: Any, n: int) -> Array:
    """Non-negative weights for the n rows of `data`, with NaN where one is missing."""
    if weights is None:
        return np.broadcast_to(1.0, n)
    if isinstance(weights, str):
        if weights not in column_names(data):
            raise no_such_column(weights, column_names(data))
        weights = data[weights]
    both_indexed = isinstance(weights, pd.Series) and isinstance(data, pd.DataFrame | pd.Series)
    if both_indexed and not weights.index.equals(data.index):
        raise ValueError("weights and the data have different indexes. Make weights a column.")
    values = read_numbers(weights, "weights")
    if len(values) != n:
        raise ValueError(f"There are {len(values)} weights for {n} rows.")
    if (values < 0).any():
        raise ValueError("weights cannot be negative.")
    return values


def _resolve(expressions: list[Expression], names: list[Any]) -> tuple[list[str], dict[str, Any]]:
    """Sort the names used into columns, and single numbers among the caller's variables."""
    columns: list[str] = []
    constants = {}
    for expression in expressions:
        if not any(name in names for name in expression.names()):
            raise no_such_column(next(expression.names(), expression.label), names)
        for name in expression.names():
            if name in names:
                columns.append(name)
            elif isinstance(value := callers_variables().get(name), Real):
                constants[name] = value
            elif name not in CONSTANTS:
                raise no_such_column(name, names)
    return columns, constants


def _as_table(new: Any, names: list[str]) -> Any:
    """Accept one row of a DataFrame, and bare values when there is only one covariate."""
    if isinstance(new, Mapping) or hasattr(new, "columns"):
        return new
    if isinstance(new, pd.Series) and all(name in new.index for name in names):
        return new.to_dict()
    if len(names) == 1:
        return {names[0]: new}
    raise ValueError(f"Give the new data as a table with the columns {names}.")


def _index(data: Any, columns: dict[str, Column]) -> pd.Index:
    if isinstance(data, pd.DataFrame):
        return data.index
    columns = columns or read_columns(data, column_names(data)[:1])
    return pd.RangeIndex(max((len(column.values) for column in columns.values()), default=1))


def _complete(columns: dict[str, Column], n: int) -> NDArray[np.bool_]:
    complete = np.ones(n, bool)
    for column in columns.values():
        if not column.known_complete:
            complete &= ~column.missing
    return complete


def _like(old: Column, new: Column, name: str) -> Column:
    if old.kind == "date" and new.kind == "text":
        return read_column(pd.to_datetime(np.asarray(new.values), format="ISO8601"), name)
    if (old.kind == "date") != (new.kind == "date") and not new.missing.all():
        was = "held dates" if old.kind == "date" else "did not hold dates"
        raise ValueError(f"{name!r} {was} when the model was fitted. Give it in the same form.")
    return new


def _values(expression: Expression, known: dict[str, Any], n: int) -> Any:
    values = expression.evaluate(known)
    if np.shape(values)[:1] != (n,) or isinstance(values, list):
        raise ValueError(f"{expression.label} must give one value for each row.")
    if isinstance(values, pd.Categorical) or values.dtype.kind in "OU":
        return pd.Categorical(values)
    if not expression.is_name and not np.isfinite(values).all():
        raise ValueError(
            f"{expression.label} is infinite or undefined in {np.sum(~np.isfinite(values))} "
            "rows. Remove those rows or use another transformation."
        )
    return values


def _coded(label: str, values: Any, levels: pd.Index | None) -> NDArray:
    if levels is None:
        if isinstance(values, pd.Categorical):
            raise not_numbers(label, values)
        if values.ndim != 1:
            raise ValueError(f"{label} must be a single column.")
        return values.astype(float, copy=False)
    values = pd.Categorical(values.astype(bool) if levels.dtype == bool else values)
    codes = levels.get_indexer(values.categories)[values.codes]
    if (codes < 0).any():
        raise ValueError(
            f"{label} has the level {values[codes < 0].tolist()[0]!r}, which the fitted data did "
            f"not. Use only their levels: {levels[:20].tolist()}."
        )
    return codes


def _offset(formula: Formula, known: dict[str, Any], n: int) -> Array:
    parts = (_coded(e.label, _values(e, known, n), None) for e in formula.offsets)
    return sum(parts, np.broadcast_to(0.0, n))
