"""Generalised additive models."""

from flexreg_lab.additive.compare import compare
from flexreg_lab.additive.estimate import gam
from flexreg_lab.additive.fit import GamFit

__all__ = ["GamFit", "compare", "gam"]
