import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import flexreg_lab as fl
from flexreg_lab.kernel import KERNELS, pairs

RNG = np.random.default_rng(0)
X = RNG.gamma(3, size=150)
PLANE = pd.DataFrame({"u": X, "v": X / 2 + RNG.normal(size=150)})
AT = np.array([0.5, 2.0, 6.0])
RULES = ["sj", "normal", "cv"]


def naive(x, h, at, kernel="gaussian", weights=None):
    return np.average(KERNELS[kernel]((at[:, None] - x) / h), axis=1, weights=weights) / h


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_kernels_have_unit_mass_and_variance(kernel):
    u = np.linspace(-11, 11, 400_001)
    moments = [np.trapezoid(f, u) for f in (kernel(u), u**2 * kernel(u), kernel(u) ** 2)]
    assert_allclose(moments, [1, 1, kernel.roughness], rtol=1e-4)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("bounds", [None, (0, None), (None, 12), (0, 12)])
@pytest.mark.parametrize("h", [0.4, 15])
def test_densities_integrate_to_one(kernel, bounds, h):
    low, high = bounds or (None, None)
    x = np.linspace(-8 * h if low is None else low, high or 12 + 8 * h, 4001)
    density = fl.kde(X, h, kernel, weights=X, bounds=bounds)
    assert np.trapezoid(density.predict(x), x) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_plane_is_a_product_of_kernels(kernel):
    density, w = fl.kde(PLANE, (0.5, 0.8), kernel), KERNELS[kernel]
    for table in (density.grid(30), PLANE.assign(estimate=density.predict())):
        u, v = (table[name].to_numpy()[:, None] - PLANE[name].to_numpy() for name in "uv")
        assert_allclose(table["estimate"], np.mean(w(u / 0.5) * w(v / 0.8), 1) / 0.4, atol=1e-14)


def test_a_bounded_plane_integrates_to_one():
    grid = fl.kde(PLANE, bounds=[(0, None), None]).grid(200)
    heights = grid.pivot(index="u", columns="v", values="estimate")
    total = np.trapezoid(np.trapezoid(heights, heights.columns), heights.index)
    assert total == pytest.approx(1, abs=1e-4)


def test_bounds_remove_the_dip_and_do_not_fool_the_rules():
    x = np.random.default_rng(1).uniform(size=3000)
    for rule in RULES:
        density = fl.kde(x, rule, bounds=(0, 1))
        assert_allclose(density.predict([0, 0.5, 1]), 1, atol=0.15)
        assert density.predict([-0.01, 1.01]).tolist() == [0, 0]
    assert fl.kde(x, bounds=(0, 1)).bandwidth > 1.3 * fl.kde(x).bandwidth


def test_far_tails_keep_their_relative_accuracy():
    at = np.array([-10.0, 20.0])
    assert_allclose(fl.kde(X, 0.5).predict(at), naive(X, 0.5, at), rtol=1e-10)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (1, 1e6), (-1, 3)])
def test_units_and_order_change_nothing(rule, scale, shift):
    plain, moved = fl.kde(X, rule), fl.kde(X[::-1] * scale + shift, rule)
    assert moved.bandwidth == pytest.approx(plain.bandwidth * abs(scale), rel=1e-5)
    assert_allclose(moved.predict(AT * scale + shift) * abs(scale), plain.predict(AT), rtol=1e-5)


@pytest.mark.parametrize("rule", ["sj", "normal", 0.3])
def test_counts_are_repeated_rows_and_weights_are_ratios(rule):
    counts = np.arange(150) % 3
    repeated = fl.kde(X.repeat(counts), rule)
    assert_allclose(fl.kde(X, rule, counts=counts).interval(AT), repeated.interval(AT), rtol=1e-6)
    assert_allclose(fl.kde(X, repeated.bandwidth, weights=counts).predict(AT), repeated.predict(AT))
    equal = fl.kde(X, rule, weights=np.full(150, 1e200))
    assert_allclose(equal.interval(AT), fl.kde(X, rule).interval(AT), rtol=1e-6)


def test_weights_lower_the_effective_sample_size_as_in_scipy():
    theirs = stats.gaussian_kde(X, "silverman", weights=X)
    assert_allclose(fl.kde(X, "normal", weights=X).predict(AT), theirs(AT), rtol=1e-10)


@pytest.mark.parametrize("options", ["plain", "bounded", "weighted"])
def test_standard_errors_match_the_spread_of_estimates(options):
    samples = np.random.default_rng(2).uniform(size=(300, 1000))
    bounds = (0, 1) if options == "bounded" else None
    bands = np.array(
        [
            fl.kde(x, 0.01, weights=1 + 9 * x if options == "weighted" else None, bounds=bounds)
            .interval([0, 0.1, 0.9] if bounds else [0.1, 0.9])
            .to_numpy()
            for x in samples
        ]
    )
    assert_allclose(bands[:, :, 1].mean(axis=0), bands[:, :, 0].std(axis=0), rtol=0.12)


def naive_cv(x, h):
    u, n = (x[:, None] - x) / h, len(x)
    square = np.mean(stats.norm.pdf(u, scale=2**0.5).prod(axis=2))
    left_out = stats.norm.pdf(u).prod(axis=2)[~np.eye(n, dtype=bool)].mean()
    return (square - 2 * left_out) / np.prod(h)


@pytest.mark.parametrize("data", [X[:, None], PLANE.to_numpy()])
def test_cross_validation_minimises_the_leave_one_out_score(data):
    density = fl.kde(data, "cv")
    h = np.array(density.bandwidth)
    assert density.cv_score == pytest.approx(naive_cv(data, h), rel=1e-6)
    assert naive_cv(data, h) < min(naive_cv(data, h * k) for k in (0.5, 0.97, 1.03, 2))


@pytest.mark.parametrize("rule", ["sj", "cv"])
@pytest.mark.parametrize("bounds", [None, (0, None)])
def test_counting_pairs_on_a_lattice_gives_the_exact_bandwidth(rule, bounds, monkeypatch):
    x = np.append(np.random.default_rng(3).lognormal(size=600), 1e9)
    quick = fl.kde(x, rule, bounds=bounds).bandwidth
    monkeypatch.setattr(pairs, "EXACT_PAIRS", np.inf)
    assert quick == pytest.approx(fl.kde(x, rule, bounds=bounds).bandwidth, rel=2e-3)


@pytest.mark.filterwarnings("ignore::flexreg_lab.ConvergenceWarning")
@pytest.mark.parametrize("rule", ["sj", "cv"])
@pytest.mark.parametrize(("n", "step"), [(300, 0.1), (300, 0.5), (5000, 0.5), (100_000, 0.25)])
def test_rounded_data_give_no_comb(rule, n, step):
    x = np.round(np.random.default_rng(4).normal(size=n) / step) * step
    at = np.linspace(-2, 2, 201)
    assert_allclose(fl.kde(x, rule).predict(at), stats.norm.pdf(at), atol=0.015 + 1.6 / n**0.5)


def test_cross_validation_says_when_ties_defeat_it():
    with pytest.warns(fl.ConvergenceWarning, match="tied"):
        density = fl.kde(X.repeat(5), "cv")
    assert (density.rule, density.bandwidth) == ("sj", fl.kde(X.repeat(5)).bandwidth)


@pytest.mark.parametrize("n", [150, 50_000])
def test_a_heap_of_zeros_does_not_shred_the_rest(n):
    x = np.random.default_rng(5).gamma(3, size=n)
    assert fl.kde(np.append(x, np.zeros(2 * n))).bandwidth == pytest.approx(
        fl.kde(x).bandwidth, rel=0.2
    )


@pytest.mark.filterwarnings("ignore::flexreg_lab.ConvergenceWarning")
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("x", [[1, 1, 1, 1, 2], [1, 2], [0] * 500 + [1], [True, False, True]])
def test_tiny_and_heavily_tied_samples(rule, x):
    density = fl.kde(x, rule)
    assert 0.01 < density.bandwidth < 3
    assert np.isfinite(density.grid().to_numpy()).all()


def test_modes_are_where_the_slope_vanishes():
    x = np.log(fl.load_dataset("aircraft").query("period == 3")["span"]).to_numpy()
    at = np.linspace(1, 5, 8001)
    for h in (0.03, 0.1, 0.4):
        f = naive(x, h, at)
        peaks = at[1:-1][(f[1:-1] > f[:-2]) & (f[1:-1] > f[2:])]
        assert_allclose(fl.kde(x, h).modes(), peaks, atol=5e-4)
    assert fl.kde([0.1, 0.2, 1e6], 1, bounds=(0, None)).modes() == pytest.approx([0, 1e6])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("bounds", [None, (0, None), (0, 12)])
def test_draws_follow_the_estimate(kernel, bounds):
    density = fl.kde(X, 2, kernel, weights=1 / X, bounds=bounds)
    grid = density.grid(2000)
    cdf = np.cumsum(grid["estimate"]) / grid["estimate"].sum()
    assert stats.kstest(density.draws(20_000), lambda x: np.interp(x, grid["x"], cdf))[0] < 0.015


@pytest.mark.parametrize(
    "form",
    [
        list,
        pl.Series,
        lambda x: pd.Series(x, index=[7] * len(x), dtype="Float64"),
        lambda x: x[:, None],
        lambda x: {"a b": x},
        lambda x: pl.DataFrame({"a": x}),
        lambda x: [*x, None, np.nan],
        lambda x: np.ma.masked_greater(np.append(x, 99), 50),
    ],
)
def test_every_form_of_a_vector_gives_the_same(form):
    assert_allclose(fl.kde(form(X)).predict(AT), fl.kde(X).predict(AT))


def test_missing_values_are_counted_and_predicted_as_missing():
    density = fl.kde([*X, np.nan, 1, 1], weights=[1] * 151 + [np.nan, 0])
    assert (density.n, density.n_missing) == (150, 2)
    assert "missing values: 2" in repr(density.summary())
    band = density.interval(pd.Series([1, None], index=["a", "b"]))
    assert band["upper"].isna().to_dict() == {"a": False, "b": True}
    assert density.predict([]).shape == (0,)


def test_points_in_a_plane_are_matched_by_name():
    density = fl.kde(PLANE)
    expected = density.predict([[1, 2]])
    for point in ([1, 2], {"v": 2, "u": 1}, pd.DataFrame({"z": [0], "v": [2], "u": [1]})):
        assert density.predict(point) == expected
    assert density.predict(pd.Series({"v": 2, "u": 1})) == expected


def test_dates_are_measured_in_days():
    start = pd.Timestamp("2020-01-01")
    density = fl.kde(start + pd.to_timedelta(X, unit="D"))
    assert_allclose(
        density.predict(start + pd.to_timedelta(AT, unit="D")), fl.kde(X).predict(AT), rtol=1e-6
    )
    with pytest.raises(ValueError, match="must be dates"):
        density.predict([1.0])


def test_an_estimate_keeps_its_own_data_and_pickles():
    x = X.copy()
    density = fl.kde(x, kernel="box")
    assert (x == X).all()
    x[:] = 0
    assert_allclose(
        pickle.loads(pickle.dumps(density)).predict(AT), naive(X, density.bandwidth, AT, "box")
    )


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([], {}, "no values"),
        ([np.nan], {}, "no values"),
        ([3, 3, 3], {}, "only one distinct value"),
        (PLANE.assign(v=1), {}, "'v' has only one distinct value"),
        ([1, np.inf], {}, "infinite"),
        (["1", "2"], {}, "numbers stored as text"),
        (PLANE.assign(w=1), {}, "3 columns"),
        ([X, X], {}, "column_stack"),
        (X, {"bandwidth": 0}, "positive number"),
        (X, {"bandwidth": np.nan}, "positive number"),
        (X, {"bandwidth": (1, 2)}, "positive number"),
        (X, {"bandwidth": "scott"}, '"sj" or "normal" or "cv"'),
        (X, {"kernel": "cosine"}, "epanechnikov"),
        (X, {"weights": -X}, "negative"),
        (X, {"weights": [1, 2]}, "2 weights for 150"),
        (X, {"weights": X, "counts": X}, "not both"),
        (X, {"counts": X}, "whole numbers"),
        (X, {"bounds": (1, None)}, "outside its bounds"),
        (X, {"bounds": (5, 1)}, "low, high"),
        (X, {"bounds": 0}, "low, high"),
        (PLANE, {"bounds": (0, None)}, "for each variable"),
    ],
)
def test_bad_input_names_its_cause(x, options, message):
    with pytest.raises(ValueError, match=message):
        fl.kde(x, **options)


def test_overlaid_plots_differ_in_colour_and_all_fit():
    ax = Figure().subplots()
    fl.kde(X).plot(ax=ax, label="wide")
    fl.kde(X / 10).plot(ax=ax, label="narrow", level=None)
    wide, narrow = ax.lines
    assert wide.get_color() != narrow.get_color()
    assert ax.get_ylim()[0] == 0 and ax.get_ylim()[1] > narrow.get_ydata().max()


def test_a_plot_keeps_its_peak_despite_an_outlier():
    density = fl.kde([*X, 1e6])
    drawn = density.plot(ax=Figure().subplots()).lines[0].get_ydata()
    assert drawn.max() == pytest.approx(density.predict(X).max(), rel=0.01)


def test_contours_are_labelled_with_their_mass():
    ax = fl.kde(PLANE).plot(ax=Figure().subplots())
    assert {"50%", "95%"} <= {text.get_text() for text in ax.texts}
