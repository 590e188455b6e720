"""Chapter 4's explorers show what their captions say."""

import numpy as np
import pytest
import statsmodels.api as sm

from flexreg_lab import load_dataset
from flexreg_lab.explorers import generalised_linear_models as explorers


@pytest.mark.parametrize("start", [4, 9, 40])
def test_irls_reaches_the_maximum_from_every_start(start):
    cloth = load_dataset("cloth")
    X = sm.add_constant(np.log(cloth.length))
    expected = sm.GLM(cloth.flaws, X, sm.families.Poisson()).fit()
    assert explorers.irls().frame(start=start, step=8).readouts == {
        "Deviance": f"{expected.deviance:.3f}",
        "Slope": f"{expected.params.iloc[1]:.4f}",
    }


def test_a_low_start_overshoots():
    first, last = (explorers.irls().frame(start=4, step=s).panels[1].marks[1].y[0] for s in (1, 8))
    assert first[-1] > 2 * last[-1]


@pytest.mark.parametrize("overlap", [False, True])
def test_the_deviance_has_a_minimum_only_with_overlap(overlap):
    [deviances] = explorers.separation().frame(overlap=overlap, slope=1).panels[1].marks[0].y
    assert (deviances.argmin() < len(deviances) - 1) == overlap
