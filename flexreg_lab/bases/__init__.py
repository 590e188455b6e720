"""From x to basis functions and their penalty. A basis learns its knots once, and never sees y."""

from flexreg_lab.bases.basis import Basis, tensor_product
from flexreg_lab.bases.penalties import derivative_penalty, difference_matrix, difference_penalty
from flexreg_lab.bases.series import fourier, orthogonal_polynomial, polynomial
from flexreg_lab.bases.splines import bspline, derivative, natural, periodic, truncated_power

__all__ = [
    "Basis",
    "bspline",
    "derivative",
    "derivative_penalty",
    "difference_matrix",
    "difference_penalty",
    "fourier",
    "natural",
    "orthogonal_polynomial",
    "periodic",
    "polynomial",
    "tensor_product",
    "truncated_power",
]
