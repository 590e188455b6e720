"""Chapter 13 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import linprog

import flexreg_lab as fl

people = fl.load_dataset("nhanes")
test, train = people[people.index % 4 == 0], people[people.index % 4 != 0]
fits = [fl.quantile_regression(f"bmi ~ {x}", train, 0.9) for x in ("age", "bs(age, df=10)")]
errors = pd.DataFrame({k: test.bmi - fit.predict(test) for k, fit in enumerate(fits)})
held_back_losses = np.maximum(0.9 * errors, -0.1 * errors).mean()
young_adults_above = tuple((errors[(test.age >= 20) & (test.age < 40)] > 0).mean().round(3))


def rounded_loss(u, tau, h):
    return [max(tau * v, (tau - 1) * v) + h * np.log1p(np.exp(-abs(v) / h)) for v in u]


def quantile_newton_step(B, y, beta, tau, h, P, density=stats.logistic.pdf):
    u = y - B @ beta
    w = density(u, scale=h)
    z = B @ beta + (tau - stats.logistic.sf(u, scale=h)) / w
    return np.linalg.inv(B.T @ np.diag(w) @ B + P) @ B.T @ (w * z)


load = fl.load_dataset("uk_load")
load["years"] = np.arange(len(load)) / 365.25
season = 's(time_of_year, bs="cc", k=20, knots=[0, 1])'
tails = fl.quantile_gam(
    f"demand ~ s(temperature, k=10) + {season} + years + holiday + weekday", load, [0.05, 0.95]
)
effect = tails.partial_effect("s(time_of_year)", {"time_of_year": [0, 0.05]})
new_year_drop = effect.groupby("tau")["estimate"].diff().dropna()


def density_between(levels, quantiles):
    return [
        (levels[k] - levels[k - 1]) / (quantiles[k] - quantiles[k - 1])
        for k in range(1, len(levels))
    ]


maxima = fl.load_dataset("melbourne").max_temp
days = pd.DataFrame({"today": maxima.shift(), "tomorrow": maxima}).dropna()
weather = fl.quantile_gam("tomorrow ~ s(today, k=10)", days, np.linspace(0.05, 0.95, 19))
heat_holds = np.mean(weather.predict({"today": [36]}) > 30)


def least_penalised_loss(B, y, D, tau, lam):
    """By the dual programme."""
    bounds = [(tau - 1, tau)] * len(B) + [(-lam, lam)] * len(D)
    gains = np.r_[y, np.zeros(len(D))]
    return -linprog(-gains, A_eq=np.c_[B.T, D.T], b_eq=np.zeros(len(B.T)), bounds=bounds).fun


MISTAKES = [
    ("held_back_losses", "people fitted", [fit.objective / len(train) for fit in fits]),
    ("young_adults_above", "all ages", (errors > 0).mean()),
    ("rounded_loss", "swapped", lambda u, tau, h: rounded_loss(-u, tau, h)),
    ("rounded_loss", "its corner", lambda u, tau, h: u * (tau - (u < 0))),
    (
        "quantile_newton_step",
        "1/h",
        lambda *given: quantile_newton_step(
            *given, density=lambda u, scale: stats.logistic.pdf(u / scale)
        ),
    ),
    ("quantile_newton_step", "step alone", lambda *given: quantile_newton_step(*given) - given[2]),
    ("new_year_drop", "gigawatts", new_year_drop / 1000),
    ("new_year_drop", "5% level first", new_year_drop[::-1]),
    ("density_between", "upside down", lambda levels, q: density_between(q, levels)),
    ("density_between", "not 1", lambda levels, q: density_between(range(len(q)), q)),
    ("heat_holds", "staying below", 1 - heat_holds),
    (
        "least_penalised_loss",
        "swapped",
        lambda B, y, D, tau, lam: least_penalised_loss(B, -y, D, tau, lam),
    ),
    (
        "least_penalised_loss",
        "√λ",
        lambda B, y, D, tau, lam: least_penalised_loss(B, y, np.sqrt(lam) * D, tau, 1),
    ),
]
