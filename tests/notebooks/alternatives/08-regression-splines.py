"""Chapter 8 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline, make_lsq_spline

import flexreg_lab as fl


def spline_dimension(l, r):  # noqa: E741
    return l + r - 1


def truncated_basis(x, knots, degree):
    # Truncated on the other side, and in another order: the same space.
    columns = [[(knot - u) ** degree if u < knot else 0 for u in x] for knot in knots[1:-1]]
    return pd.DataFrame([*columns, *np.vander(x, degree + 1).T]).T


def box_functions(x, t):
    return np.eye(len(t) - 1, dtype=bool)[np.digitize(x, t[1:-1])]


def raise_degree(lower, x, t, r):
    def ramp(j, u):
        return (u - t[j]) / (t[j + r] - t[j])

    return [
        [ramp(j, u) * row[j] + (1 - ramp(j + 1, u)) * row[j + 1] for j in range(len(row) - 1)]
        for u, row in zip(x, lower, strict=True)
    ]


def periodic_basis(x, knots):
    # B-splines as divided differences of truncated cubes, on knots repeated a period apart.
    period, count = knots[-1] - knots[0], len(knots) - 1
    t = np.concatenate([knots[:-1] + lap * period for lap in range(-2, 4)])
    table = np.maximum(t - x[:, None], 0) ** 3
    for order in range(1, 5):
        table = np.diff(table) / (t[order:] - t[:-order])
    return np.column_stack([table[:, j::count].sum(axis=1) for j in range(count)])


data = fl.load_dataset("radiocarbon").query("2000 < cal_age < 3000").sort_values("cal_age")
x, y = data["cal_age"].to_numpy(float), data["rc_age"].to_numpy(float)


def spline(knots):
    return make_lsq_spline(x, y, np.pad(knots, 3, mode="edge"))


def rss(knots):
    return sum((y - spline(knots)(x)) ** 2)


def even(count):
    return np.linspace(x[0], x[-1], count)


def condition(B):
    eigenvalues = np.linalg.eigvalsh(B.T @ B)
    return eigenvalues[-1] / eigenvalues[0]


chosen = [2020.0, 2280, 2330, 2380, 2550, 2700, 2750, 2800, 2980]
calibration_curve = pd.Series(spline(chosen)(np.arange(2050, 2951, 25))).round(1)
residual_sd = float(f"{(rss(chosen) / 38) ** 0.5:.3g}")
best_knot_count = 3 + np.argmin([49 * np.log(rss(even(k))) + k * np.log(49) for k in range(3, 21)])

u, t = (x - 2020) / 960, np.arange(-3, 23) / 19
condition_numbers = [
    condition(np.column_stack([np.vander(u, 4), *((u - k).clip(0) ** 3 for k in t[4:-4])])),
    condition(BSpline(t, np.eye(22), 3)(u)),
]


def step(lower, x, t, r, sign=1, same_width=False):
    columns = []
    for j in range(len(t) - r - 1):
        first, second = t[j + r] - t[j], t[j + r + 1] - t[j + 1]
        falling = sign * (t[j + r + 1] - x) / (first if same_width else second)
        columns.append((x - t[j]) / first * lower[:, j] + falling * lower[:, j + 1])
    return np.column_stack(columns)


def powers_and(x, degree, columns):
    return np.column_stack([np.vander(x, degree + 1), *columns])


def unscaled(ages):
    return powers_and(ages, 3, [(ages - k).clip(0) ** 3 for k in chosen[1:-1]])


MISTAKES = [
    ("spline_dimension", "as interior", lambda knots, r: (r + 1) + knots),
    ("spline_dimension", "separate pieces", lambda knots, r: knots * r + knots - r - 1),
    (
        "truncated_basis",
        "Only degree 0",
        lambda x, knots, r: powers_and(x, r, [(x - k).clip(0) ** r for k in knots[1:-1]]),
    ),
    (
        "truncated_basis",
        "every knot",
        lambda x, knots, r: powers_and(x, r, [(x >= k) * (x - k) ** r for k in knots]),
    ),
    (
        "box_functions",
        "right end of the last knot interval",
        lambda x, t: [[t[j] <= u < t[j + 1] for j in range(len(t) - 1)] for u in x],
    ),
    (
        "box_functions",
        "counted twice",
        lambda x, t: [[t[j] <= u <= t[j + 1] for j in range(len(t) - 1)] for u in x],
    ),
    ("raise_degree", "first denominator", lambda *given: step(*given, same_width=True)),
    ("raise_degree", "wrong sign", lambda *given: step(*given, sign=-1)),
    (
        "periodic_basis",
        "only for even knots",
        lambda x, knots: periodic_basis(x, np.linspace(min(knots), max(knots), len(knots))),
    ),
    (
        "periodic_basis",
        "ordinary cubic spline",
        lambda x, knots: truncated_basis(x, knots, 3),
    ),
    ("calibration_curve", "evenly spaced", spline(even(9))(np.arange(2050, 2951, 25))),
    (
        "calibration_curve",
        "badly scaled",
        unscaled(np.arange(2050.0, 2951, 25)) @ np.linalg.lstsq(unscaled(x), y)[0],
    ),
    ("residual_sd", "divided by n.", (rss(chosen) / 49) ** 0.5),
    ("residual_sd", "the variance", rss(chosen) / 38),
]
