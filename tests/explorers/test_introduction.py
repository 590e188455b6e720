"""The explorer of chapter 1 shows what its caption says."""

import numpy as np
import pytest

from flexreg_lab.explorers import introduction
from flexreg_lab.explorers.quantile_regression import bmi_sample


@pytest.mark.parametrize(
    ("loss", "summary"),
    [("squared", np.mean), ("absolute", np.median), ("check, τ = 0.9", lambda y: y[-3])],
)
def test_each_loss_picks_its_own_summary(loss, summary):
    total = introduction.losses().frame(loss=loss, guess=26).panels[1]
    assert total.marks[1].x == pytest.approx([summary(bmi_sample())])


def test_every_person_is_in_view():
    low, high = introduction.losses().frame(loss="squared", guess=26).panels[0].xlim
    assert low < bmi_sample().min() < bmi_sample().max() < high
