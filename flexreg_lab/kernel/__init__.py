"""Kernel methods: density estimates, local polynomial regression and loess."""

from flexreg_lab.kernel.density import Density, kde
from flexreg_lab.kernel.fit import KernelFit, LoessFit
from flexreg_lab.kernel.regression import local_regression, loess
from flexreg_lab.kernel.shapes import KERNELS

__all__ = ["KERNELS", "Density", "KernelFit", "LoessFit", "kde", "local_regression", "loess"]
