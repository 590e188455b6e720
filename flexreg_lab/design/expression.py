"""Arithmetic inside a formula, such as log(y) or I(x^2). It is interpreted, not passed to eval."""

import ast
import operator
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from keyword import iskeyword
from typing import Any

import numpy as np
import pandas as pd

from flexreg_lab.design.table import not_numbers

CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(["TRUE", "T"], True),
    **dict.fromkeys(["FALSE", "F"], False),
    **dict.fromkeys(["NULL", "NA"], None),
    **dict.fromkeys(["pi", "np.pi"], np.pi),
}

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def _factor(x: Any, levels: Any = None) -> pd.Categorical:
    values = pd.Categorical(x)
    if levels is None:
        return values
    if unlisted := set(values.unique()) - set(levels):
        raise ValueError(f"levels leaves out {sorted(unlisted)}")
    return values.set_categories(list(levels))


# Each acts on one row at a time, so it means the same thing for new data as it did for the old.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda x: x,
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "ceiling": np.ceil,
    "pmax": np.maximum,
    "pmin": np.minimum,
    "round": lambda x, digits=0: np.round(x, digits),
    "as_numeric": lambda x: np.asarray(x, dtype=float),
    "cbind": lambda successes, failures: np.column_stack([successes, failures]),
    "c": lambda *values: list(values),
    "clip": lambda x, low, high: np.clip(x, low, high),
    **dict.fromkeys(["ifelse", "where"], lambda test, yes, no: np.where(test, yes, no)),
    **dict.fromkeys(["factor", "as_factor", "C"], _factor),
    # These spell out knots, and are how NumPy prints numbers into an f-string.
    **{name: getattr(np, name) for name in ("linspace", "arange", "array", "float64", "int64")},
}
TAKE_LABELS = ("I", "factor", "as_factor", "C", "as_numeric", "ifelse", "where")


def hide_name(name: str) -> str:
    """An identifier that stands for any column name, even one with spaces."""
    if all(part.isidentifier() and not iskeyword(part) for part in name.split(".")):
        return name
    return f"_named_{name.encode().hex()}_"


def show_names(text: str) -> str:
    return re.sub(r"_named_([0-9a-f]*)_", lambda found: bytes.fromhex(found[1]).decode(), text)


@dataclass(frozen=True, eq=False)
class Expression:
    """One quantity in a formula."""

    node: ast.expr

    @cached_property
    def label(self) -> str:
        return show_names(ast.unparse(self.node)).replace(" ** ", "^")

    @property
    def is_name(self) -> bool:
        return isinstance(self.node, ast.Name | ast.Attribute)

    @cached_property
    def function(self) -> str | None:
        return ast.unparse(self.node.func) if isinstance(self.node, ast.Call) else None

    def names(self) -> Iterator[str]:
        """The names that it looks up."""
        if self.is_name:
            yield self.label
            return
        for child in ast.iter_child_nodes(self.node):
            child = child.value if isinstance(child, ast.keyword) else child
            if isinstance(child, ast.expr) and child is not getattr(self.node, "func", None):
                yield from Expression(child).names()

    def evaluate(self, known: Mapping[str, Any]) -> Any:
        try:
            with np.errstate(all="ignore"):
                return _evaluate(self.node, known)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Cannot work out {self.label}: {error}") from None


def callers_variables() -> dict[str, Any]:
    """The variables of the code that called the library, so that a formula can say `k=size`."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("flexreg_lab."):
        frame = frame.f_back
    return {**frame.f_globals, **frame.f_locals}


def _evaluate(node: ast.expr, known: Mapping[str, Any]) -> Any:
    def number(child: ast.expr) -> Any:
        value = _evaluate(child, known)
        if isinstance(value, pd.Categorical):
            raise not_numbers(Expression(child).label, value)
        return value * 1.0 if getattr(value, "dtype", None) == np.bool_ else value

    match node:
        case ast.Constant(value):
            return value
        case ast.Name() | ast.Attribute():
            name = Expression(node).label
            if name not in known and name not in CONSTANTS:
                raise ValueError(f'{name} is not defined. If it is text, write "{name}".')
            return known[name] if name in known else CONSTANTS[name]
        case ast.List(items) | ast.Tuple(items):
            return [_evaluate(item, known) for item in items]
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](number(operand))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](number(left), number(right))
        case ast.BoolOp(op, values):
            return reduce(OPERATORS[type(op)], map(number, values))
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [right]):
            return OPERATORS[type(op)](_evaluate(left, known), _evaluate(right, known))
        case ast.Compare(left, ops, others) if all(type(op) in OPERATORS for op in ops):
            sides = [number(side) for side in (left, *others)]
            tests = [OPERATORS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops)]
            return reduce(np.logical_and, tests)
        case ast.Call(func, args, keywords):
            name = ast.unparse(func).removeprefix("np.")
            function = _function(name, len(args), bool(keywords))
            values = [_evaluate(a, known) if name in TAKE_LABELS else number(a) for a in args]
            return function(*values, **{str(k.arg): _evaluate(k.value, known) for k in keywords})
    raise ValueError("a formula allows only arithmetic, comparisons and simple functions.")


def _function(name: str, n_arguments: int, has_keywords: bool) -> Callable[..., Any]:
    function = FUNCTIONS.get(name) or vars(np).get(name)
    if isinstance(function, np.ufunc):
        # A further argument would be taken as the place to write the result.
        if n_arguments != function.nin or has_keywords:
            raise ValueError(f"{name} takes exactly {function.nin} argument(s).")
    elif function is None or name not in FUNCTIONS:
        raise ValueError(f"a formula cannot use {name}() here. Make a column of it first.")
    return function
