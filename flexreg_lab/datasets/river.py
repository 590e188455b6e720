"""A simulated river, in which the true effects are known."""

from numbers import Real

import numpy as np
import pandas as pd

SITES_KM = np.arange(0, 100, 5)
FIRST_YEAR, N_YEARS = 2010, 10
WORKS_KM, UPGRADE_YEAR = 40, 2015
SITE_SD = 0.08


def simulate_river(seed: int = 0, *, truth: bool = False, ar1: float = 0.0) -> pd.DataFrame:
    """Simulated monthly nitrate at 20 sites along a river, 2010–2019. No row is a measurement.

    A sewage works at 40 km is upgraded around 2015, and the later years are wetter. The model is

        log(nitrate) = surface(km, year) + season(month) + flushing(flow) + site + noise,

        surface  = 1 + 0.006 km + 0.9 plume(km) {1 − 0.7 L((year − 2015) / 0.6)},
        plume    = L((km − 40) / 4) exp(−(km − 40) / 60),
        season   = 0.25 cos θ + 0.08 sin 2θ, with θ = 2π (month − 1) / 12,
        flushing = 0.5 tanh(log flow),

    where L is the logistic function. Each site's own effect is normal with standard deviation
    0.08. The noise is normal with standard deviation 0.2 flow^0.3. Temperature has no effect.

    Parameters
    ----------
    seed
        Each seed gives another river from the same model: new weather, site effects and noise.
    truth
        Add the columns `true_surface`, `true_season`, `true_flow` and `true_site`, their sum
        `true_mean`, and the noise's `true_sd`. All are on the scale of log(nitrate).
    ar1
        The correlation between a site's noise in one month and in the next.

    Returns
    -------
    A row for each site and month, in time order within site: `site`, `km` from the top site,
    `year` (with its fraction), `month` (1 to 12), `flow` (as a multiple of the site's usual
    flow), water `temperature` (°C) and `nitrate` (mg/l).

    Examples
    --------
    >>> river = simulate_river()
    >>> len(river), river.columns.tolist()
    (2400, ['site', 'km', 'year', 'month', 'flow', 'temperature', 'nitrate'])
    """
    if not isinstance(ar1, Real) or not -1 < ar1 < 1:
        raise ValueError(f"ar1 is a correlation, strictly between -1 and 1, not {ar1!r}.")
    rng = np.random.default_rng(seed)
    # Arrays have a row for each site and a column for each month.
    steps, km = np.arange(12 * N_YEARS), SITES_KM[:, None]
    shape = len(km), len(steps)
    year, angle = FIRST_YEAR + (steps + 0.5) / 12, 2 * np.pi * steps / 12

    weather = 0.5 * np.cos(angle) + 0.08 * (year - UPGRADE_YEAR) + rng.normal(0, 0.35, len(steps))
    flow = np.exp(weather + rng.normal(0, 0.25, shape)).round(3)
    temperature = 11 - 6 * np.cos(angle) + rng.normal(0, 0.8, shape)

    plume = _logistic((km - WORKS_KM) / 4) * np.exp(-(km - WORKS_KM) / 60)
    discharge = 1 - 0.7 * _logistic((year - UPGRADE_YEAR) / 0.6)
    effects = {
        "true_surface": 1 + 0.006 * km + 0.9 * plume * discharge,
        "true_season": 0.25 * np.cos(angle) + 0.08 * np.sin(2 * angle),
        "true_flow": 0.5 * np.tanh(np.log(flow)),
        "true_site": rng.normal(0, SITE_SD, km.shape),
    }
    mean, sd = sum(effects.values()), 0.2 * flow**0.3
    noise = rng.standard_normal(shape)
    for step in steps[1:]:
        noise[:, step] = ar1 * noise[:, step - 1] + np.sqrt(1 - ar1**2) * noise[:, step]

    columns = {
        "site": np.array([[f"S{number:02}"] for number in range(1, len(km) + 1)]),
        "km": km,
        "year": year,
        "month": steps % 12 + 1,
        "flow": flow,
        "temperature": temperature.round(1),
        "nitrate": np.exp(mean + sd * noise).round(3),
    }
    if truth:
        columns |= effects | {"true_mean": mean, "true_sd": sd}
    return pd.DataFrame({name: np.broadcast_to(v, shape).ravel() for name, v in columns.items()})


def _logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))
