"""The one place where users' data is checked: a formula and a table become terms and matrices."""

from flexreg_lab.design.frame import ModelFrame, Rows, read_model, read_weights
from flexreg_lab.design.matrix import ModelMatrix
from flexreg_lab.design.model import Design, Model, Term, build_model
from flexreg_lab.design.table import read_numbers

__all__ = [
    "Design",
    "Model",
    "ModelFrame",
    "ModelMatrix",
    "Rows",
    "Term",
    "build_model",
    "read_model",
    "read_numbers",
    "read_weights",
]
