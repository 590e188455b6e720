"""Additive quantile models, against qgam with its covariates discretised."""

from gam_jobs import simulated
from harness import Job, Python, R

import flexreg_lab as fl


def job(name: str, rows: int, formula: str, tau: list[float], target: float = 2) -> Job:
    setup = "suppressMessages(library(qgam)); options(warn = -1)"
    call = f"mqgam({formula}, data, c({', '.join(map(str, tau))}), discrete = TRUE)"
    if len(tau) == 1:
        call = f"qgam({formula}, data, {tau[0]}, discrete = TRUE)"
    last = "fitted(fit)" if len(tau) == 1 else f"qdo(fit, {tau[-1]}, fitted)"
    peer = R(setup, f"{{capture.output(found <- {call}); found}}", f"head({last}, 1000)")
    ours = Python(
        lambda data: fl.quantile_gam(formula, data, tau), lambda fit, _: fit.fitted[:1000, -1]
    )
    return Job(name, rows, simulated, ours, {"qgam discrete": peer}, target)


FOUR = "y ~ " + " + ".join(f's({x}, bs="cr", k=10)' for x in "abcd")
ONE = 'amount ~ s(a, bs="cr", k=20)'
JOBS = [
    job("Quantile GAM, 4 smooths", 10_000, FOUR, [0.9], target=3),
    job("Quantile GAM, 4 smooths", 100_000, FOUR, [0.9]),
    job("Quantile GAM, 1 smooth", 100, ONE, [0.9]),
    job("Quantile GAM, 5 centiles", 10_000, ONE, [0.05, 0.25, 0.5, 0.75, 0.95]),
]
