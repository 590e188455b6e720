"""The explorers of chapter 14, Three case studies."""

from calendar import month_abbr
from functools import cache

import numpy as np
import pandas as pd

from flexreg_lab.additive import gam
from flexreg_lab.additive.fit import GamFit
from flexreg_lab.datasets import load_dataset, simulate_river
from flexreg_lab.datasets.river import WORKS_KM
from flexreg_lab.explorers import (
    Choice,
    Explorer,
    Frame,
    Panel,
    Slider,
    band,
    heatmap,
    line,
    points,
    vline,
)

DRIVERS = 's(month, period=12, k=10) + s(log(flow), k=10) + s(site, bs="re")'
SURFACES = {"additive": "s(km, k=12) + s(year, k=8)", "tensor product": "te(km, year, k=[12, 8])"}
DAYS = np.arange(1, 366)
REGION_STYLES = {  # colour, and whether the dot is hollow
    "Arctic": ("blue", False),
    "Atlantic": ("vermilion", True),
    "Continental": ("green", False),
    "Pacific": ("purple", True),
}


@cache
def _ozone() -> pd.DataFrame:
    """Every month's ozone, beside the seasonal surface fitted to the years before 2000."""
    ozone = load_dataset("ozone").sort_values(["year", "month", "latitude", "longitude"])
    formula = "ozone ~ te(longitude, latitude, month, k=[5, 8, 8], period=[None, None, 12])"
    return ozone.assign(fitted=gam(formula, ozone.query("year < 2000")).predict(ozone))


def ozone_maps() -> Explorer:
    """One month's ozone, the fitted surface for that time of year, and their difference."""

    def draw(year: int, month: int) -> Frame:
        ozone = _ozone()
        rows = ozone[(ozone.year == year) & (ozone.month == month)]
        # The published coordinates are rounded, so their steps are not quite equal.
        east, north = (np.linspace(x.min(), x.max(), 24) for x in (rows.longitude, rows.latitude))

        def panel(title: str, values: pd.Series, limits: tuple[float, float], cmap: str) -> Panel:
            image = heatmap(
                east, north, values.to_numpy().reshape(24, 24), limits, cmap, label="DU"
            )
            return Panel([image], "Longitude (°)", "Latitude (°)", title=title, half=True, aspect=1)

        residuals = rows.ozone - rows.fitted
        profile = [
            points(rows.latitude, rows.ozone, 1.5, opacity=0.4),
            line(north, rows.groupby("latitude").fitted.mean()),
        ]
        panels = [
            panel("Observed", rows.ozone, (235, 365), "viridis"),
            panel("Fitted", rows.fitted, (235, 365), "viridis"),
            panel("Residual", residuals, (-30, 30), "RdBu_r"),
            Panel(
                profile,
                "Latitude (°)",
                "Ozone (DU)",
                title="Mean fit by latitude",
                ylim=(225, 395),
                half=True,
                aspect=1,
            ),
        ]
        return Frame(panels, {"Root mean squared residual": f"{np.mean(residuals**2) ** 0.5:.1f}"})

    return Explorer(
        draw,
        alt="Maps of observed ozone, fitted ozone and their difference, and a profile by latitude. "
        "Ozone is highest in the north in spring, and rises in the south around October. The "
        "residuals form large patches of one sign, which differ from year to year.",
        year=Choice("Year", range(1995, 2001), start=1998),
        month=Slider("Month", range(1, 13), start=4, names=month_abbr[1:]),
    )


@cache
def _river_fit(surface: str) -> tuple[GamFit, pd.DataFrame]:
    """The fit, and the data and true surface at the average effect of season and flow."""
    river = simulate_river(truth=True)
    fit = gam(f"log(nitrate) ~ {DRIVERS} + {surface}", river)
    river["adjusted"] = fit.predict(exclude=["s(month)", "s(log(flow))"]) + fit.residuals
    river["truth"] = river.true_surface + (river.true_season + river.true_flow).mean()
    return fit, river


def river_profile() -> Explorer:
    """The simulated river's nitrate from top to bottom, as the years pass."""
    km, years = np.linspace(0, 95, 96), np.arange(2010.5, 2020, 0.5)

    def draw(surface: str, year: float) -> Frame:
        fit, river = _river_fit(surface)
        others = ["s(month)", "s(log(flow))", "s(site)"]
        curve = np.exp(fit.interval({"km": km, "year": year}, exclude=others))
        distance = (river.year - year).abs()
        nearby = np.exp(river[distance < 0.5].groupby("km").adjusted.mean())
        truth = np.exp(river[distance < 0.05].groupby("km").truth.mean())
        marks = [
            vline(WORKS_KM, label="Sewage works"),
            band(km, curve.lower, curve.upper),
            points(nearby.index, nearby, label="Adjusted data"),
            line(km, curve.estimate, label="Fit"),
            line(truth.index, truth, colour="vermilion", width=2, dashed=True, label="Truth"),
        ]
        panel = Panel(
            marks, "Distance downstream (km)", "Simulated nitrate (mg/l)", ylim=(1.5, 9.5)
        )
        return Frame([panel], {"AIC": round(fit.aic)})

    return Explorer(
        draw,
        alt="Simulated nitrate along the river, with a rise at the sewage works that shrinks "
        "around 2015. The tensor product follows it. The additive model can only move the whole "
        "profile up or down, so it shows a fall upstream of the works too.",
        surface=Choice("Model", SURFACES),
        year=Slider("Year", years, start=2011, names=map(str, years)),
    )


@cache
def _climate() -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The mean curve, the first two components, and each station's scores with its region."""
    canada = load_dataset("canada")
    daily = canada.pivot(index=["station", "region"], columns="day", values="temperature")
    formula = 'y ~ s(day, bs="cp", period=365, k=30, edf=11)'
    one = gam(formula, {"day": DAYS, "y": daily.iloc[0].to_numpy()})
    X = one.model_matrix().to_numpy()
    curves = daily.to_numpy() @ X @ (one.covariance.to_numpy() / one.scale) @ X.T
    mean = curves.mean(axis=0)
    components = np.linalg.svd(curves - mean, full_matrices=False)[2][:2] * np.sqrt(len(DAYS))
    components *= np.sign(components[:, [195]])  # positive in mid-July
    scores = pd.DataFrame((curves - mean) @ components.T / len(DAYS), daily.index)
    return mean, components, scores.reset_index("region")


def climate_components() -> Explorer:
    """A temperature curve built from the mean and two principal components."""

    def draw(first: float, second: float) -> Frame:
        mean, components, scores = _climate()
        curve = mean + np.array([first, second]) @ components
        days = DAYS[::4]
        year = [
            line(days, mean[::4], colour="grey", width=1.5, dashed=True, label="Mean curve"),
            line(days, curve[::4], colour="ink", label="Your curve"),
        ]
        plane = []
        for region, (colour, hollow) in REGION_STYLES.items():
            x, y = scores.loc[scores.region == region, [0, 1]].to_numpy().T
            plane.append(points(x, y, 4, colour=colour, label=region, hollow=hollow, width=1.5))
        plane += [
            line([first - 0.7, first + 0.7], [second] * 2, colour="ink"),
            line([first] * 2, [second - 0.7, second + 0.7], colour="ink"),
        ]
        panels = [
            Panel(year, "Day of the year", "Temperature (°C)", ylim=(-45, 30), height=240),
            Panel(plane, "Score 1 (°C)", "Score 2 (°C)", xlim=(-20, 12), ylim=(-6, 5), height=240),
        ]
        nearest = ((scores[0] - first) ** 2 + (scores[1] - second) ** 2).idxmin()
        return Frame(
            panels, {"Nearest station": str(nearest), "Range (°C)": f"{np.ptp(curve):.0f}"}
        )

    return Explorer(
        draw,
        alt="A year's temperature curve, above the 35 stations' scores. Raising the first "
        "score warms the whole year, and winter most. Raising the second makes summer hotter and "
        "winter colder. Arctic stations lie far to the left, and Pacific ones to the right.",
        first=Slider("Score 1", range(-18, 11, 2), start=6),
        second=Slider("Score 2", range(-5, 4), start=0),
    )
