"""What the estimators share: the fit interface, the penalised solver, families and links."""

from flexreg_lab.fitting.fit import ConvergenceWarning, Fit
from flexreg_lab.fitting.summary import Summary

__all__ = ["ConvergenceWarning", "Fit", "Summary"]
