"""Linear quantile regression, against quantreg's exact methods."""

import numpy as np
import pandas as pd
from harness import Job, Python, R

import flexreg_lab as fl

FORMULA = "y ~ bs(x, df=10)"
SETUP = "suppressMessages({library(quantreg); library(splines)}); options(warn = -1)"
LEVELS = np.arange(1, 20) / 20


def simulated(rng: np.random.Generator, n: int) -> pd.DataFrame:
    x = rng.uniform(size=n)
    return pd.DataFrame({"x": x, "y": np.sin(6 * x) + (0.5 + x) * rng.normal(size=n)})


def methods(rows: int) -> list[str]:
    return ["br", "fn"] if rows < 10_000 else ["fn", "pfn"] if rows == 10_000 else ["pfn"]


def one_level(rows: int, ready: bool = False) -> Job:
    """With `ready`, quantreg is handed its model matrix, while we still start from the formula."""
    ours = Python(lambda d: fl.quantile_regression(FORMULA, d, 0.9), lambda f, _: f.coefficients)
    setup = f"{SETUP}; X <- cbind(1, bs(data$x, df = 10))"
    call = (
        "rq.fit(X, data$y, 0.9, method = '{}')"
        if ready
        else f"rq({FORMULA}, 0.9, data, method = '{{}}')"
    )
    peers = {f"quantreg {m}": R(setup, call.format(m), "fit$coefficients") for m in methods(rows)}
    name = "Quantile regression" + (", peer given a ready matrix" if ready else "")
    return Job(name, rows, simulated, ours, dict(peers))


def with_errors(rows: int) -> Job:
    ours = Python(
        lambda d: fl.quantile_regression(FORMULA, d, 0.9).coefficient_intervals()["se"].to_numpy()
    )
    call = f"summary(rq({FORMULA}, 0.9, data, method = 'fn'), se = 'nid')"
    peers = {"quantreg fn": R(SETUP, call, "coef(fit)[, 2]")}
    return Job("Quantile regression: sandwich errors", rows, simulated, ours, dict(peers))


def bootstrap(rows: int) -> Job:
    """The two draw different weights, so their standard errors differ by chance."""
    ours = Python(
        lambda d: fl.quantile_regression(FORMULA, d, 0.9).bootstrap(200),
        lambda fit, _: fit.coefficient_intervals()["se"],
    )
    method, scheme = ("br", "wxy") if rows < 10_000 else ("fn", "pwxy")
    fit = f"rq({FORMULA}, 0.9, data, method = '{method}')"
    call = f"summary({fit}, se = 'boot', bsmethod = '{scheme}', R = 200)"
    peers = {f"quantreg {scheme}": R(SETUP, call, "coef(fit)[, 2]")}
    return Job("Quantile regression: bootstrap of 200", rows, simulated, ours, dict(peers))


def many_levels(rows: int, noncrossing: bool) -> Job:
    ours = Python(
        lambda d: fl.quantile_regression(FORMULA, d, LEVELS, noncrossing=noncrossing),
        lambda fit, _: fit.coefficients.T,
    )
    each = "function(tau) rq.fit(X, data$y, tau, method = '{}')$coefficients"
    call = f"X <- cbind(1, bs(data$x, df = 10)); sapply(1:19 / 20, {each})"
    peers = {f"quantreg {m}": R(SETUP, call.format(m)) for m in methods(rows)}
    name = f"Quantile regression: 19 levels, {'non-crossing' if noncrossing else 'separate'}"
    return Job(name, rows, simulated, ours, {} if noncrossing else dict(peers))


JOBS = [
    one_level(1_000_000, ready=True),
    *(one_level(rows) for rows in (1_000_000, 10_000, 100)),
    with_errors(10_000),
    *(bootstrap(rows) for rows in (100, 10_000)),
    many_levels(10_000, noncrossing=False),
    *(many_levels(rows, noncrossing=True) for rows in (100, 10_000)),
]
