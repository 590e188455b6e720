"""Quantile regression: exact, non-crossing and additive."""

from flexreg_lab.quantile.fit import QuantileFit
from flexreg_lab.quantile.levels import check_loss

__all__ = [
    "QuantileFit",
    "check_loss",
]
