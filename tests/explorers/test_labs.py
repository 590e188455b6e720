"""The labs' explorers bear out the answers to their predictions."""

from flexreg_lab.explorers import labs


def narrowing(measured):
    """The interval's width with an error of 5 years, as a share of that with 20."""
    frames = (labs.dating().frame(measured=measured, error=error) for error in (5, 20))
    (fine,), (coarse,) = (frame.readouts.values() for frame in frames)
    return fine / coarse


def test_precision_narrows_a_date_near_a_steep_part_but_not_on_a_plateau():
    assert narrowing(4260) < 0.25
    assert narrowing(4500) > 0.75


def test_a_flexible_trend_has_a_better_aic_and_a_far_worse_forecast():
    stiff, flexible = (labs.trend_forecast().frame(k=k).readouts for k in (3, 60))
    assert flexible["AIC"] < stiff["AIC"]
    assert flexible["RMSE, next year (MW)"] > 5 * stiff["RMSE, next year (MW)"]
