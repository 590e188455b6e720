"""The explorers of chapter 14 show what their captions say."""

import numpy as np
import pytest

import flexreg_lab as fl
from flexreg_lab.explorers import case_studies


def test_the_ozone_map_has_north_at_the_top_and_one_fit_for_every_year():
    explorer = case_studies.ozone_maps()
    first, last = (explorer.frame(year=year, month=4).panels for year in (1995, 2000))
    april = fl.load_dataset("ozone").query("year == 1995 and month == 4")
    observed = april.pivot(index="latitude", columns="longitude", values="ozone").to_numpy()
    expected = np.clip((observed.ravel() - 235) / 130, 0, 1)
    np.testing.assert_allclose(first[0].marks[0].extras["shades"], expected)
    np.testing.assert_allclose(*(panels[1].marks[0].extras["shades"] for panels in (first, last)))


def falls(model, label):
    """The share by which a curve falls from 2011 to 2019, at 10 km and at 50 km."""
    explorer, heights = case_studies.river_profile(), []
    for year in (2011, 2019):
        marks = explorer.frame(surface=case_studies.SURFACES[model], year=year).panels[0].marks
        (curve,) = (mark for mark in marks if mark.style.get("label") == label)
        heights.append(np.interp([10, 50], curve.x, curve.y[0]))
    return 1 - heights[1] / heights[0]


def test_only_the_tensor_product_puts_the_fall_below_the_works():
    upstream, downstream = falls("additive", "Fit")
    assert upstream == pytest.approx(downstream)
    assert upstream > 0.15
    truth = falls("tensor product", "Truth")
    np.testing.assert_allclose(falls("tensor product", "Fit"), truth, atol=0.07)


@pytest.mark.parametrize(
    ("first", "second", "station"), [(-18, -5, "Resolute"), (0, 3, "Winnipeg")]
)
def test_two_scores_rebuild_a_station(first, second, station):
    frame = case_studies.climate_components().frame(first=first, second=second)
    assert frame.readouts["Nearest station"] == station
    curve = frame.panels[0].marks[1]
    daily = fl.load_dataset("canada").query("station == @station").temperature.to_numpy()
    assert np.sqrt(np.mean((curve.y[0] - daily[::4]) ** 2)) < 2


def test_a_cold_station_has_a_wide_range():
    explorer = case_studies.climate_components()
    cold, mean = (explorer.frame(first=s, second=0).readouts["Range (°C)"] for s in (-10, 0))
    assert float(cold) > float(mean) + 5
