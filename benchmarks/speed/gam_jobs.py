"""Additive models, against mgcv's gam on small data and its discretised bam on large."""

import numpy as np
import pandas as pd
from harness import Job, Python, R

import flexreg_lab as fl


def simulated(rng: np.random.Generator, n: int) -> pd.DataFrame:
    a, b, c, d = rng.uniform(size=(4, n))
    mean = np.sin(2 * np.pi * a) + np.exp(2 * b) / 3 + np.exp(-40 * (c - 0.4) ** 2) - 1
    group = rng.integers(min(n // 10, 500), size=n)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "g": group, "h": group % 5}).assign(
        y=mean + np.sin(group) / 2 + rng.normal(size=n),
        count=rng.poisson(np.exp(mean)),
        event=rng.binomial(1, 1 / (1 + np.exp(-mean))),
        amount=rng.gamma(4, np.exp(mean) / 4),
    )


def job(name: str, rows: int, formula: str, family: str = "gaussian", target: float = 2) -> Job:
    r_family = 'Gamma("log")' if family == "gamma" else family
    setup = "library(mgcv); data$g <- factor(data$g); data$h <- factor(data$h)"
    r_formula = formula.replace("factor(h)", "h")
    bam = f"bam({r_formula}, {r_family}, data, discrete = TRUE"
    calls = {"bam": f"{bam})"}
    if name.startswith("GAM,"):
        calls["bam, 2 threads"] = f"{bam}, nthreads = 2)"
    if rows <= 1000:
        calls["gam"] = f'gam({r_formula}, {r_family}, data, method = "REML")'
    peers = {f"mgcv {k}": R(setup, call, "head(fitted(fit), 1000)") for k, call in calls.items()}
    ours = Python(lambda data: fl.gam(formula, data, family), lambda fit, _: fit.fitted[:1000])
    return Job(name, rows, simulated, ours, dict(peers), target)


FOUR = " + ".join(f's({x}, bs="ps", k=20)' for x in "abcd")
FEATURES = {
    "cubic regression splines": ('y ~ s(a, bs="cr", k=20) + s(b, bs="cr", k=20)', "gaussian"),
    "cyclic spline": ('y ~ s(a, bs="cc", k=20)', "gaussian"),
    "thin plate curve": ('y ~ s(a, bs="tp", k=20)', "gaussian"),
    "thin plate surface": ('y ~ s(a, b, bs="tp", k=30)', "gaussian"),
    "tensor product": ("y ~ te(a, b, k=8)", "gaussian"),
    "curves by group": ('y ~ factor(h) + s(a, bs="cr", by=factor(h))', "gaussian"),
    "random effect": ('y ~ s(a, bs="cr") + s(g, bs="re")', "gaussian"),
    "binomial": ('event ~ s(a, bs="cr") + s(b, bs="cr")', "binomial"),
    "gamma": ('amount ~ s(a, bs="cr") + s(b, bs="cr")', "gamma"),
}
JOBS = [
    job("GAM, 4 P-splines", 1_000_000, f"y ~ {FOUR}", target=5),
    job("GAM, 4 P-splines", 100_000, f"y ~ {FOUR}", target=3),
    job("GAM, 4 P-splines", 1_000, f"y ~ {FOUR}"),
    job("GAM, 1 P-spline", 1_000_000, 'y ~ s(a, bs="ps", k=40)', target=8),
    job("GAM, Poisson, 4 P-splines", 1_000_000, f"count ~ {FOUR}", "poisson", target=3),
    *(
        job(f"GAM feature: {name}", rows, *model)
        for name, model in FEATURES.items()
        for rows in (100, 10_000, 1_000_000)
    ),
]
