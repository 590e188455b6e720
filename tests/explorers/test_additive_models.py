"""The explorers of chapter 11 show what their captions say."""

import numpy as np
import pytest

from flexreg_lab.explorers import additive_models


def shades(panel):
    return panel.marks[0].extras["shades"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_backfitting_reaches_the_joint_fit_after_overshooting(order):
    explorer = additive_models.backfitting()
    last = explorer.frame(order=order, update=explorer.controls["update"].values[-1])
    for panel in last.panels[:3]:
        _, joint, current = panel.marks
        np.testing.assert_allclose(current.y, joint.y, atol=0.01)
    _, joint, first = explorer.frame(order=order, update=1).panels[order[0]].marks
    assert np.ptp(first.y) > 1.1 * np.ptp(joint.y)


def test_heavy_tensor_penalties_leave_four_degrees_of_freedom():
    explorer = additive_models.tensor_penalties()
    largest = explorer.controls["across"].values[-1]
    frame = explorer.frame(across=largest, along=largest)
    assert frame.readouts["Effective degrees of freedom"] == "4.0"


@pytest.mark.parametrize("survey", ["mackerel", "reef"])
def test_only_the_thin_plate_spline_depends_on_the_units(survey):
    explorer = additive_models.units()
    before, after = (explorer.frame(survey=survey, unit=unit).panels for unit in (1, 100))
    assert np.nanmax(np.abs(shades(before[0]) - shades(after[0]))) > 0.1
    np.testing.assert_allclose(shades(before[1]), shades(after[1]), atol=1e-4)
