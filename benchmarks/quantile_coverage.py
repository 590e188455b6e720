"""How often `quantile_regression`'s 95% intervals cover a true quantile line, on simulated data.

python benchmarks/quantile_coverage.py [RUNS]
"""

import sys

import numpy as np
from scipy import stats

import flexreg_lab as fl

GRID = np.linspace(0.05, 0.95, 10)
NOISES = {"normal": stats.norm(), "skewed": stats.expon(), "t₃": stats.t(3)}


def coverage(noise: str, n: int, tau: float, runs: int) -> np.ndarray:
    """For the sandwich and the bootstrap, averaged over x. The spread triples from end to end."""
    rng, covered = np.random.default_rng(n), []
    truth = GRID + (1 + 2 * GRID) * NOISES[noise].ppf(tau)
    for _ in range(runs):
        x = rng.uniform(size=n)
        y = x + (1 + 2 * x) * NOISES[noise].rvs(n, random_state=rng)
        fit = fl.quantile_regression("y ~ x", {"x": x, "y": y}, tau)
        tables = [version.interval(GRID) for version in (fit, fit.bootstrap(50, seed=rng))]
        covered.append([np.mean((t["lower"] <= truth) & (truth <= t["upper"])) for t in tables])
    return np.mean(covered, axis=0)


def main(runs: int = 200) -> None:
    print("| rows | τ | " + " | ".join(NOISES) + " |\n" + "|---" * 5 + "|")
    for n, tau in [(100, 0.5), (100, 0.9), (500, 0.98)]:
        cells = ["{:.0%}, {:.0%}".format(*coverage(noise, n, tau, runs)) for noise in NOISES]
        print(f"| {n} | {tau} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
