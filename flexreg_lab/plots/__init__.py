"""Draws arrays and tidy tables in one house style. Fits nothing."""

from flexreg_lab.plots.style import GREY, PALETTE, house_style, use_style

__all__ = ["GREY", "PALETTE", "house_style", "use_style"]
