import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import flexreg_lab as fl


def standardised_noise(river):
    """A row for each site, and a column for each month."""
    noise = (np.log(river.nitrate) - river.true_mean) / river.true_sd
    return noise.to_numpy().reshape(20, 120)


def test_a_seed_fixes_the_river_whether_or_not_the_truth_is_shown():
    river = fl.simulate_river(3)
    pd.testing.assert_frame_equal(river, fl.simulate_river(3, truth=True)[river.columns])
    assert not np.allclose(river.nitrate, fl.simulate_river(4).nitrate)
    assert not river.columns.str.startswith("true").any()


def test_every_site_has_every_month_in_order():
    river = fl.simulate_river()
    assert river.groupby("site").km.unique().str[0].tolist() == list(range(0, 100, 5))
    for _, rows in river.groupby("site"):
        np.testing.assert_allclose(rows.year, 2010 + np.arange(1, 240, 2) / 24)
        assert rows.month.tolist() == list(range(1, 13)) * 10


def test_the_true_effects_follow_the_stated_model():
    river = fl.simulate_river(1, truth=True)
    plume = special.expit((river.km - 40) / 4) * np.exp((40 - river.km) / 60)
    remaining = 1 - 0.7 * special.expit((river.year - 2015) / 0.6)
    angle = np.pi * (river.month - 1) / 6
    stated = {
        "true_surface": 1 + 0.006 * river.km + 0.9 * plume * remaining,
        "true_season": 0.25 * np.cos(angle) + 0.08 * np.sin(2 * angle),
        "true_flow": 0.5 * (river.flow**2 - 1) / (river.flow**2 + 1),
        "true_site": river.groupby("site").true_site.transform("first"),
    }
    stated |= {"true_mean": sum(stated.values()), "true_sd": 0.2 * river.flow**0.3}
    for name, values in stated.items():
        np.testing.assert_allclose(river[name], values, atol=1e-12, err_msg=name)


def test_site_effects_have_the_stated_spread():
    effects = [fl.simulate_river(seed, truth=True).true_site.unique() for seed in range(25)]
    assert np.std(effects) == pytest.approx(0.08, rel=0.1)


def test_the_noise_is_normal_and_unrelated_to_temperature():
    river = fl.simulate_river(truth=True)
    noise = standardised_noise(river).ravel()
    assert stats.kstest(noise, "norm").pvalue > 0.01
    assert stats.pearsonr(noise, river.temperature).pvalue > 0.01


@pytest.mark.parametrize("ar1", [0, 0.6, -0.4])
def test_the_noise_is_correlated_in_time_only(ar1):
    noise = standardised_noise(fl.simulate_river(truth=True, ar1=ar1))
    assert noise.std() == pytest.approx(1, abs=0.06)
    assert np.mean(noise[:, 1:] * noise[:, :-1]) == pytest.approx(ar1, abs=0.1)
    assert np.mean(noise[1:] * noise[:-1]) == pytest.approx(0, abs=0.1)


def test_winters_and_later_years_are_wetter():
    river = fl.simulate_river()
    by_month = river.groupby("month").flow.median()
    assert by_month[1] > 2 * by_month[7]
    assert river.query("year > 2017").flow.median() > 1.4 * river.query("year < 2013").flow.median()


@pytest.mark.parametrize("ar1", [1, -1.5, float("nan"), "0.5"])
def test_an_impossible_correlation_is_refused(ar1):
    with pytest.raises(ValueError, match="ar1 is a correlation"):
        fl.simulate_river(ar1=ar1)
