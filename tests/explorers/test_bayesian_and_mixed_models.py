"""Chapter 3's explorers show what their captions say."""

import numpy as np
import statsmodels.formula.api as smf

from flexreg_lab import load_dataset
from flexreg_lab.explorers import bayesian_and_mixed_models as explorers


def widths(panel):
    """Of the band, on the first day and the last."""
    lower, upper = np.split(panel.marks[0].y[0], 2)
    return (upper[::-1] - lower)[[0, -1]]


def test_one_day_narrows_the_band_at_one_end_only():
    prior, posterior = map(
        widths, explorers.prior_and_posterior().frame(seen=1, prior_sd=50).panels
    )
    np.testing.assert_allclose(prior, 2 * 1.96 * 50 * np.sqrt(2), rtol=1e-4)
    np.testing.assert_allclose(posterior / prior, [1 / 3, 1])


def test_a_vague_prior_gives_the_least_squares_slope():
    subject = load_dataset("sleep").query("subject == 334")
    slope = np.polyfit(subject.days, subject.reaction, 1)[0]
    shown = explorers.prior_and_posterior().frame(seen=10, prior_sd=1000).readouts
    assert abs(float(shown["Slope (ms a day)"]) - slope) < 0.06


def test_the_pooled_lines_are_those_of_statsmodels():
    fit = smf.mixedlm("reaction ~ days", load_dataset("sleep"), "~days", groups="subject").fit()
    expected = np.array(list(fit.random_effects.values())) + fit.fe_params.to_numpy()
    shown = explorers.pooling().frame(multiple=1).panels[0].marks[2]
    np.testing.assert_allclose(np.column_stack([shown.x, shown.y[0]]), expected, atol=0.01)


def test_the_slider_runs_from_one_line_to_eighteen():
    explorer = explorers.pooling()
    least, *_, most = explorer.controls["multiple"].values
    traces = [explorer.frame(multiple=m).readouts["Trace of the hat matrix"] for m in (least, most)]
    np.testing.assert_allclose(list(map(float, traces)), [2, 36], atol=0.3)
