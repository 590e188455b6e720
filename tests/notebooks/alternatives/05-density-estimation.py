"""Chapter 5 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy.integrate import quad, quad_vec
from scipy.signal import find_peaks
from scipy.stats import beta, gaussian_kde, norm

import flexreg_lab as fl


def gaussian_density(x, h, at):
    return [norm.pdf(point, loc=x, scale=h).mean() for point in at]


def parabolas(x, reach, at):
    return sum(beta(2, 2, loc=xi - reach, scale=2 * reach).pdf(at) for xi in x) / len(x)


def epanechnikov_density(x, h, at):
    return pd.Series(parabolas(x, h / beta(2, 2, scale=2).std(), at))


def integral_of_square(x, h):
    at = np.linspace(x.min() - 8 * h, x.max() + 8 * h, 200)
    return np.trapezoid(norm.pdf(at[:, None], x, h).mean(axis=1) ** 2, at)


def density_cv(x, h):
    left_out = [norm.pdf(xi, np.delete(x, i), h).mean() for i, xi in enumerate(x)]
    return integral_of_square(x, h) - 2 * np.mean(left_out)


def inside(x, h, at):
    return np.array(gaussian_density(x, h, at)) * [0 <= point <= 1 for point in at]


def reflected_density(x, h, at):
    folded = np.sum([gaussian_density(x, h, points) for points in (at, -at, 2 - at)], axis=0)
    return folded * ((at >= 0) & (at <= 1))


def normal_mise(h, n, sigma):
    roughness = quad(lambda u: norm.pdf(u) ** 2, -10, 10)[0]

    def error(x):
        mean = norm.pdf(x, scale=np.hypot(h, sigma))
        return (mean - norm.pdf(x, scale=sigma)) ** 2 - mean**2 / n

    return quad_vec(error, -20, 20)[0] + roughness / (n * h)


def count_peaks(x, h):
    return len(find_peaks(norm.pdf(np.linspace(1.5, 5, 351)[:, None], x, h).sum(axis=1))[0])


spans = np.log(fl.load_dataset("aircraft").query("period == 2")["span"].to_numpy())
metres = np.arange(8, 41)
reference_h = 1.06 * spans.std() * len(spans) ** -0.2
of_logs = gaussian_kde(spans, 0.073 / spans.std(ddof=1))(np.log(metres))
span_density = of_logs / metres
critical_h = next(h for h in np.arange(0.2, 0.3, 0.0002) if count_peaks(spans, h) == 1)

rng = np.random.default_rng(2)
draws = rng.choice(spans, (500, len(spans))) + 0.21 * rng.normal(size=(500, len(spans)))
factor = spans.std(ddof=1) / np.hypot(spans.std(ddof=1), 0.21)
mode_p_value = np.mean([count_peaks(factor * (row - 2.8) + 2.8, 0.21) > 1 for row in draws])

MISTAKES = [
    (
        "gaussian_density",
        "missing the factor 1/h",
        lambda x, h, at: [norm.pdf((point - x) / h).mean() for point in at],
    ),
    ("gaussian_density", "kernel's variance", lambda x, h, at: gaussian_density(x, h**0.5, at)),
    ("gaussian_density", "the variance, h²", lambda x, h, at: gaussian_density(x, h * h, at)),
    ("epanechnikov_density", "half-width", parabolas),
    ("epanechnikov_density", "by the variance", lambda x, h, at: parabolas(x, 5 * h, at)),
    (
        "density_cv",
        "own bump",
        lambda x, h: integral_of_square(x, h) - 2 * np.mean(gaussian_density(x, h, x)),
    ),
    (
        "density_cv",
        "Variances add",
        lambda x, h: (
            density_cv(x, h) - integral_of_square(x, h) + np.mean(gaussian_density(x, 2 * h, x))
        ),
    ),
    ("reflected_density", "3n points", lambda x, h, at: inside(np.r_[x, -x, 2 - x], h, at)),
    ("reflected_density", "only in 0", lambda x, h, at: 2 * inside(np.r_[x, -x], h, at)),
    (
        "normal_mise",
        "approximation",
        lambda h, n, s: h**4 / 4 * 3 / (8 * np.pi**0.5 * s**5) + 1 / (2 * np.pi**0.5 * n * h),
    ),
    ("normal_mise", "as the variance", lambda h, n, sigma: normal_mise(h, n, sigma**0.5)),
    ("reference_h", "variance", 1.06 * spans.var(ddof=1) * len(spans) ** -0.2),
    ("span_density", "change of variable", of_logs),
    ("mode_p_value", "not shrunk", np.mean([count_peaks(row, 0.21) > 1 for row in draws])),
]
