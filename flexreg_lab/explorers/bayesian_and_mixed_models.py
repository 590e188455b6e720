"""The explorers of chapter 3, Bayesian and mixed models."""

from functools import cache

import numpy as np

from flexreg_lab.datasets import load_dataset
from flexreg_lab.explorers import Explorer, Frame, Panel, Slider, band, line, points, segments
from flexreg_lab.linear import BayesianFit, bayesian_linear

DAYS = np.linspace(0, 9, 28)
TYPICAL = 300  # ms; the prior is centred here


def prior_and_posterior() -> Explorer:
    """Ten lines from the prior and ten from the posterior, as one subject's days are revealed."""
    subject = load_dataset("sleep").query("subject == 334")
    new = {"x": DAYS / 4.5 - 1}

    @cache
    def fit(prior_sd: float) -> BayesianFit:
        data = {"x": subject.days / 4.5 - 1, "y": subject.reaction - TYPICAL}
        return bayesian_linear("y ~ x", data, prior_sd=prior_sd, noise_sd=25)

    def panel(title: str, prior_sd: float, seen: int) -> Panel:
        belief = fit(prior_sd).after(seen)
        limits = belief.interval(new) + TYPICAL
        marks = [
            band(DAYS, limits.lower, limits.upper),
            line(DAYS, belief.draws(new, 10, seed=3) + TYPICAL, width=1),
            points(subject.days[:seen], subject.reaction[:seen], 4, colour="vermilion"),
        ]
        return Panel(marks, "Day", "Reaction time (ms)", title=title, ylim=(100, 500), half=True)

    def draw(seen: int, prior_sd: float) -> Frame:
        after = fit(prior_sd).after(seen)
        mean, sd = after.coefficients["x"] / 4.5, np.sqrt(after.covariance["x"]["x"]) / 4.5
        readouts = {"Slope (ms a day)": f"{mean:.1f}", "Its standard deviation": f"{sd:.1f}"}
        return Frame([panel("Prior", prior_sd, 0), panel("Posterior", prior_sd, seen)], readouts)

    return Explorer(
        draw,
        alt="Ten lines drawn from the prior, and ten from the posterior, each set with a 95% band. "
        "With no data the two are the same. One day pins the lines at one end, and further days "
        "gather them into a narrow rising bundle. A tight prior holds them nearly level.",
        seen=Slider("Days seen", range(11), start=3),
        prior_sd=Slider("Prior SD (ms)", [2, 5, 10, 20, 30, 50, 100, 200, 1000], start=50),
    )


def pooling() -> Explorer:
    """Each subject's intercept and slope, as the spread assumed between subjects changes."""
    times = load_dataset("sleep").pivot(index="days", columns="subject", values="reaction")
    X = np.vander(times.index, 2, increasing=True)

    def draw(multiple: float) -> Frame:
        own, squares, *_ = np.linalg.lstsq(X, times)
        # When every subject has the same days, the REML estimates have this closed form.
        noise = squares.mean() / (len(X) - 2) * np.linalg.inv(X.T @ X)
        G = multiple**2 * (np.cov(own) - noise)
        kept, mean = G @ np.linalg.inv(G + noise), own.mean(axis=1, keepdims=True)
        pooled = mean + kept @ (own - mean)
        marks = [
            segments(own[0], own[1], pooled[0], pooled[1]),
            points(own[0], own[1], 4, hollow=True, width=1.5, label="Own line"),
            points(pooled[0], pooled[1], 4, colour="blue", label="Mixed model"),
            points(mean[0], mean[1], 5, colour="vermilion", label="Average"),
        ]
        panel = Panel(
            marks, "Intercept (ms)", "Slope (ms a day)", xlim=(195, 300), ylim=(-5, 24), height=340
        )
        return Frame([panel], {"Trace of the hat matrix": f"{2 + 17 * np.trace(kept):.1f}"})

    return Explorer(
        draw,
        alt="The intercepts and slopes of 18 subjects. Each subject's own estimate is joined to "
        "its estimate from the mixed model. With a small assumed spread those all gather at the "
        "average. With a large one they return to the subjects' own estimates.",
        multiple=Slider("Spread ÷ its estimate", 10 ** (np.arange(-20, 21) / 10), start=1),
    )
