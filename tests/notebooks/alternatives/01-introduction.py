"""Chapter 1 as other students might answer it."""

import numpy as np
import pandas as pd

import flexreg_lab as fl


def cost_of_guess(y, guess):
    return [np.linalg.norm(y - guess, order) ** order for order in (2, 1)]


def window_means(x, y, at, reach):
    return pd.Series([y[pd.Series(x).between(a - reach, a + reach)].mean() for a in at])


def left_out_error(x, y, reach):
    rest = [(np.delete(x, i), np.delete(y, i), [x[i]]) for i in range(len(x))]
    return np.mean((y - [window_means(*each, reach)[0] for each in rest]) ** 2)


crash = fl.load_dataset("mcycle")
line_at_21 = np.polyval(np.polyfit(crash["time"], crash["accel"], 1), 21)
curve_at_21 = fl.gam("accel ~ s(time, k=30)", crash).predict({"time": [21]})[0]

january = fl.load_dataset("melbourne").query("day <= 31")["max_temp"].to_numpy()
planned_temperature = min(
    january, key=lambda plan: np.maximum(400 * (january - plan), 100 * (plan - january)).sum()
)

MISTAKES = [
    ("cost_of_guess", "mean losses", lambda y, c: (np.mean((y - c) ** 2), np.mean(abs(y - c)))),
    ("cost_of_guess", "cancel", lambda y, c: (sum((y - c) ** 2), abs(sum(y - c)))),
    ("window_means", "exactly", lambda x, y, at, reach: [y[abs(x - a) < reach].mean() for a in at]),
    ("window_means", "half as wide", lambda x, y, at, reach: window_means(x, y, at, reach / 2)),
    (
        "left_out_error",
        "predict itself",
        lambda x, y, reach: np.mean((y - window_means(x, y, x, reach)) ** 2),
    ),
    ("left_out_error", "total", lambda x, y, reach: len(x) * left_out_error(x, y, reach)),
    ("planned_temperature", "swapped", np.percentile(january, 20)),
    ("curve_at_21", "line's prediction", line_at_21),
]
