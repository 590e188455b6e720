"""Additive quantile models."""

from flexreg_lab.quantile.additive.estimate import quantile_gam
from flexreg_lab.quantile.additive.fit import QuantileGamFit
from flexreg_lab.quantile.additive.loss import smoothed_check_loss

__all__ = ["QuantileGamFit", "quantile_gam", "smoothed_check_loss"]
