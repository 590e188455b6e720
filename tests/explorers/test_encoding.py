import numpy as np
import pytest

from flexreg_lab import explorers as ex
from flexreg_lab.explorers.encoding import RESOLUTION, encode


def shares(marks, **options):
    """The first mark's positions, decoded as shares of each axis, and its panel."""
    data = encode([ex.Frame([ex.Panel(marks, "x", "y", **options)])])
    panel = data["frames"][0]["panels"][0]
    mark = panel["marks"][0]
    steps = np.array([data["arrays"][i] for i in (mark["x"], *mark["ys"])], float)
    return np.where(np.isnan(steps), np.nan, np.nancumsum(steps, axis=1)) / RESOLUTION, panel


def test_positions_survive_with_gaps_and_a_wild_value():
    x, y = np.random.default_rng(0).uniform(size=(2, 500))
    y[7], y[9] = np.nan, 1e30
    (across, up), _ = shares([ex.line(x, y)], xlim=(0, 1), ylim=(0, 1))
    assert up[9] > 100
    np.testing.assert_allclose(across, x, atol=0.5 / RESOLUTION)
    np.testing.assert_allclose(np.delete(up, 9), np.delete(y, 9), atol=0.5 / RESOLUTION)


def test_log_and_flipped_axes():
    marks = [ex.line([0.01, 1, 100], [0, 1, 4])]
    found, panel = shares(marks, xlog=True, xlim=(0.01, 100), ylim=(4, 0))
    np.testing.assert_allclose(found, [[0, 0.5, 1], [1, 0.75, 0]])
    assert [name for _, name in panel["xticks"]] == ["0.01", "0.1", "1", "10", "100"]
    assert panel["yticks"][0] == (RESOLUTION, "0")


def test_reference_lines_span_a_log_panel_and_leave_its_limits_alone():
    found, _ = shares([ex.vline(1), ex.line([0, 2], [1, 100])], ylog=True)
    np.testing.assert_allclose(found[:, :2], [[0.5, 0.5], [0, 1]])


def test_a_shared_array_is_stored_once():
    x = np.linspace(0, 1, 9)
    panels = [ex.Panel([ex.line(x, x**k)], "x", "y", xlim=(0, 1), ylim=(0, 1)) for k in (2, 3, 2)]
    assert len(encode(ex.Frame([panel]) for panel in panels)["arrays"]) == 3


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ex.line([1, 2], [1, 2, 3]), "needs 2 rows"),
        (lambda: ex.line([1], [1], colour="red"), "no colour 'red'"),
        (lambda: ex.line([1], [1], color="blue"), "not color"),
        (lambda: ex.heatmap([0, 1, 3], [0, 1], np.ones((2, 3))), "equal steps"),
        (lambda: ex.heatmap([0, 1, 2], [0, 1], np.ones((3, 2))), "needs shape"),
        (lambda: ex.Slider("h", [1]), "at least two"),
        (lambda: ex.Choice("Fit", [1, 2], start=3), "cannot start"),
        (lambda: shares([ex.line([1], [1])], xlog=True, xlim=(0, 1)), "positive on a log"),
        (lambda: ex.Explorer(print, alt="", h=ex.Slider("h", range(2000))).stored(), "fewer"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()
