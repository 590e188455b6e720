"""The explorers of chapter 9, Penalised splines."""

from functools import cache

import numpy as np
import pandas as pd

from flexreg_lab.additive import gam
from flexreg_lab.explorers import Choice, Explorer, Frame, Panel, Slider, line, points, rug
from flexreg_lab.explorers.regression_splines import fit_spline, oak_panel, oak_samples

AGES = np.linspace(2020, 2980, 241)
GAP = (2400, 2660)


def _p_spline(data: pd.DataFrame, lam: float, order: int = 2) -> tuple[np.ndarray, float, float]:
    """The curve, degrees of freedom and GCV score of a fit with 30 cubic B-splines."""
    formula = f'rc_age ~ s(cal_age, bs="ps", k=30, m={order}, penalty={lam})'
    fit = gam(formula, data, method="GCV")
    return fit.predict(pd.DataFrame({"cal_age": AGES})), fit.edf, fit.score


def knot_position() -> Explorer:
    """A cubic regression spline, as its interior knots slide sideways together."""
    oak, shifts = oak_samples(), np.arange(-9, 10) / 20

    @cache
    def fit(count: int, shift: float) -> tuple[np.ndarray, np.ndarray, float]:
        knots, spacing = np.linspace(AGES[0], AGES[-1], count, retstep=True)
        knots[1:-1] += shift * spacing
        return knots, *fit_spline(knots, 3, AGES)

    def draw(count: int, shift: float) -> Frame:
        knots, curve, spread = fit(count, shift)
        others = np.column_stack([fit(count, other)[1] for other in shifts[::3]])
        marks = [
            line(AGES, others, colour="grey", width=1, opacity=0.6, label="Other positions"),
            points(oak.cal_age, oak.rc_age),
            line(AGES, curve, label="Spline"),
            rug(knots, colour="vermilion", width=2, label="Knots"),
        ]
        before, after = np.interp([2550, 2680], AGES, curve)
        readouts = {"Fall from 2550 to 2680": round(before - after), "Residual SD": round(spread)}
        return Frame([oak_panel(marks)], readouts)

    return Explorer(
        draw,
        alt="A cubic spline through the radiocarbon data, over faint copies with the knots in "
        "other places. With 10 knots a dip near 2680 years comes and goes as the knots slide. "
        "With 30 knots every copy has the dip, but all are wiggly.",
        count=Choice("Knots", [5, 10, 15, 30], start=10),
        shift=Slider("Shift (intervals)", shifts, start=0),
    )


def penalty() -> Explorer:
    """A P-spline for the radiocarbon data, as its penalty grows."""
    oak, lams = oak_samples(), 10 ** (np.arange(-20, 26) / 5)
    fit = cache(lambda lam: _p_spline(oak, lam))

    def draw(lam: float) -> Frame:
        curve, edf, score = fit(lam)
        edfs = [fit(other)[1] for other in lams.tolist()]
        trace = [line(lams, edfs, colour="ink", width=1.5), points(lam, edf, 5, colour="blue")]
        panels = [
            oak_panel([points(oak.cal_age, oak.rc_age), line(AGES, curve)]),
            Panel(trace, "Penalty λ", "Degrees of freedom", xlog=True, ylim=(0, 31), height=190),
        ]
        return Frame(panels, {"Effective degrees of freedom": f"{edf:.1f}", "GCV score": score})

    return Explorer(
        draw,
        alt="A penalised spline through the radiocarbon data. As the penalty grows it changes "
        "smoothly from a wiggly curve to a straight line, and a second panel shows its effective "
        "degrees of freedom falling from nearly 30 to 2.",
        lam=Slider("Penalty λ", lams, start=0.1),
    )


def penalty_order() -> Explorer:
    """Difference penalties of order 1, 2 and 3, and the polynomials that they shrink towards."""
    oak = oak_samples()
    hidden = oak.cal_age.between(*GAP, inclusive="neither")

    def draw(order: int, gap: bool, lam: float) -> Frame:
        used, unused = oak[~(hidden & gap)], oak[hidden & gap]
        curve, edf, _ = _p_spline(used, lam, order)
        limit = np.polynomial.Polynomial.fit(used.cal_age, used.rc_age, order - 1)(AGES)
        name = "Least squares " + ("constant", "line", "quadratic")[order - 1]
        marks = [
            points(used.cal_age, used.rc_age),
            points(unused.cal_age, unused.rc_age, hollow=True, width=1),
            line(AGES, curve, label="P-spline"),
            line(AGES, limit, colour="vermilion", width=2, dashed=True, label=name),
        ]
        return Frame([oak_panel(marks)], {"Effective degrees of freedom": f"{edf:.1f}"})

    return Explorer(
        draw,
        alt="A penalised spline through the radiocarbon data. As the penalty grows it settles on "
        "a constant for order 1, a straight line for order 2 and a quadratic for order 3. When "
        "samples are hidden, it bridges the gap smoothly.",
        order=Choice("Order m", [1, 2, 3]),
        gap=Choice("Samples", {"all": False, "with a gap": True}),
        lam=Slider("Penalty λ", 10 ** (np.arange(-4, 17) / 2), start=10),
    )
