"""How good is a plain s(x)? Ours against mgcv's default with REML, on simulated data.

    python benchmarks/default_smooth.py [FOLDER [SEED]]

mgcv's fits are kept in FOLDER and reused. Set RSCRIPT if Rscript is not on the path.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

import flexreg_lab as fl
from flexreg_lab.fitting.families import family_and_link

RUNS, NULL_RUNS = 200, 1000


@dataclass(frozen=True)
class Setting:
    truth: Callable[[np.ndarray], np.ndarray]
    n: int = 200
    noise: float = 0.5
    x: str = "uniform"
    family: str = "gaussian"

    def sample(self, rng: np.random.Generator) -> pd.DataFrame:
        x = getattr(rng, self.x)(size=self.n)
        eta = self.truth(x)
        mu = family_and_link(self.family, None)[1].mu(eta)
        y = {
            "gaussian": lambda: rng.normal(mu, self.noise),
            "poisson": lambda: rng.poisson(mu),
            "binomial": lambda: rng.binomial(1, mu),
            "gamma": lambda: rng.gamma(3, mu / 3),
        }[self.family]()
        return pd.DataFrame({"x": x, "y": y, "truth": eta})


def wave(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * x)


def humps(x: np.ndarray) -> np.ndarray:
    return np.exp(-60 * (x - 0.25) ** 2) * 2 + np.exp(-25 * (x - 0.7) ** 2)


def spike(x: np.ndarray) -> np.ndarray:
    return x + 2 * np.exp(-400 * (x - 0.5) ** 2)


SETTINGS = {
    "straight line": Setting(lambda x: 2 * x),
    "gentle curve": Setting(lambda x: np.exp(2 * x) / 3),
    "one wave": Setting(wave),
    "one wave, 2,000 rows": Setting(wave, n=2000),
    "one wave, faint": Setting(wave, noise=2),
    "two humps": Setting(humps),
    "spike": Setting(spike, n=400, noise=0.3),
    "chirp": Setting(lambda x: np.sin(20 * x**2), n=400),
    "one wave, 25 rows": Setting(wave, n=25),
    "two humps, 50 rows": Setting(humps, n=50),
    "lognormal x, wave in log x": Setting(lambda x: np.sin(2 * np.log(x)), 400, 0.3, "lognormal"),
    "lognormal x, slow wave in x": Setting(lambda x: np.sin(x / 2), 400, 0.3, "lognormal"),
    "normal x": Setting(lambda x: np.tanh(2 * x), x="normal"),
    "counts": Setting(lambda x: 1 + wave(x), family="poisson"),
    "small counts": Setting(lambda x: humps(x) - 1, family="poisson"),
    "binary": Setting(lambda x: 1.5 * wave(x), n=300, family="binomial"),
    "binary, two humps": Setting(lambda x: 1.5 * humps(x) - 1.5, n=500, family="binomial"),
    "gamma": Setting(wave, family="gamma"),
}
NULL_SETTINGS = {
    "noise, 30 rows": Setting(np.zeros_like, n=30),
    "noise": Setting(np.zeros_like),
    "noise, lognormal x": Setting(np.zeros_like, x="lognormal"),
    "noise, counts": Setting(np.ones_like, family="poisson"),
    "noise, binary": Setting(np.zeros_like, family="binomial"),
}


def ours(data: pd.DataFrame, family: str) -> pd.DataFrame:
    fit = fl.gam("y ~ s(x)", data, family)
    band = fit.interval()
    lower, upper = (fit.likelihood.link.eta(band[end]) for end in ("lower", "upper"))
    p_value = fit.summary().smooths["p_value"].iloc[0]
    return pd.DataFrame(
        {"eta": fit.linear_predictor, "lower": lower, "upper": upper, "p_value": p_value}
    )


def mgcvs(samples: pd.DataFrame, family: str, stem: Path) -> pd.DataFrame:
    if not Path(f"{stem}.mgcv.csv").exists():
        samples.to_csv(f"{stem}.csv", index=False)
        script = Path(__file__).with_suffix(".R")
        subprocess.run([os.environ.get("RSCRIPT", "Rscript"), script, stem, family], check=True)
    fits = pd.read_csv(f"{stem}.mgcv.csv")
    return fits.assign(lower=fits.eta - 1.96 * fits.se, upper=fits.eta + 1.96 * fits.se)


def compare(name: str, setting: Setting, runs: int, folder: Path, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([seed, *name.encode()])
    samples = pd.concat([setting.sample(rng).assign(run=i) for i in range(runs)], ignore_index=True)
    both = {
        "ours": pd.concat([ours(data, setting.family) for _, data in samples.groupby("run")]),
        "mgcv": mgcvs(samples, setting.family, folder / f"{name} {seed}"),
    }
    results = {}
    for who, fits in both.items():
        results[f"error {who}"] = np.mean((fits.eta - samples.truth) ** 2)
        results[f"cover {who}"] = 100 * samples.truth.between(fits.lower, fits.upper).mean()
        results[f"reject {who}"] = 100 * np.mean(fits.p_value < 0.05)
    return results


def main(folder: str = "", seed: str = "2") -> None:
    kept = Path(folder or mkdtemp())
    kept.mkdir(parents=True, exist_ok=True)
    print(
        "| setting | squared error, ours ÷ mgcv's | our coverage, % | mgcv's |\n|---|---|---|---|"
    )
    ratios = []
    for name, setting in SETTINGS.items():
        r = compare(name, setting, RUNS, kept, int(seed))
        ratios.append(r["error ours"] / r["error mgcv"])
        print(f"| {name} | {ratios[-1]:.2f} | {r['cover ours']:.1f} | {r['cover mgcv']:.1f} |")
    print(f"\nMedian ratio {np.median(ratios):.3f}, largest {max(ratios):.3f}.\n")
    print("| setting | we reject, % | mgcv rejects |\n|---|---|---|")
    for name, setting in NULL_SETTINGS.items():
        r = compare(name, setting, NULL_RUNS, kept, int(seed))
        print(f"| {name} | {r['reject ours']:.1f} | {r['reject mgcv']:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
