"""Lab 2, answered by other routes, and with the usual slips."""

import numpy as np
from scipy.special import logit

import flexreg_lab as fl

adults = fl.load_dataset("nhanes").query("hba1c > 0 and 19 < age < 80")
adults = adults.assign(raised=np.where(adults.hba1c < 6.5, "no", "yes"))
linear, additive, tensor = (
    fl.gam(f"raised ~ {terms} + sex", adults, family="binomial")
    for terms in ("bmi + age", "s(bmi, k=10) + s(age, k=10)", "te(bmi, age)")
)
band = additive.interval({"age": [60], "bmi": [35], "sex": ["female"]}).iloc[0]
raised_risk = band.drop("se").round(3)
effect = additive.partial_effect("s(age)", {"age": [30, 40, 60, 70], "bmi": 22, "sex": "male"})
decade_odds_ratios = np.exp(np.diff(effect.estimate)[::2])
seventies = adults.query("age > 69")
oldest_cases = [
    (seventies.raised == "yes").sum(),
    *(round(fit.predict(seventies).sum()) for fit in (linear, additive)),
]
aic_gains = linear.aic - additive.aic, additive.aic - tensor.aic

load = fl.load_dataset("uk_load")
load = load.assign(lag=load.demand.shift(), day=load.index)
train, test = load[7:-366], load[-366:]
terms = "demand ~ day + s(time_of_year, k=20, period=1) + s(temperature, k=10) + holiday + weekday"
without_lag, with_lag = fl.gam(terms, train), fl.gam(terms + " + lag", train)
errors = test.demand.to_numpy() - with_lag.predict(test)
all_errors = load.demand.diff(7)[-366:], test.demand - without_lag.predict(test), errors
forecast_errors = [np.linalg.norm(e) / np.sqrt(366) for e in all_errors]
forecast_bias = round(errors.mean())
worst_days_share = np.sort(errors**2)[-5:].sum() / (errors @ errors)


def best_margin(errors, short, spare):
    def cost(margin):
        return sum(short * (e - margin) if e > margin else spare * (margin - e) for e in errors)

    return min(errors, key=cost)


def loss(plan):
    gap = test.demand.to_numpy() - np.asarray(plan)
    return np.mean(gap * (0.95 - (gap < 0)))


margin_plans = [
    with_lag.interval(test, 0.9, kind="prediction").upper,
    with_lag.predict(test) + best_margin(with_lag.residuals.tolist(), 19, 1),
]
margin_losses = [loss(each) for each in margin_plans]
plan = fl.quantile_gam(terms + " + lag", train, tau=[0.5, 0.95]).predict(test)[:, 1]
quantile_gam_loss = loss(plan)
days_short = np.sum(np.array([*margin_plans, plan]) < test.demand.to_numpy(), axis=1)

MISTAKES = [
    ("best_margin", "swapped", lambda e, short, spare: best_margin(e, spare, short)),
    ("best_margin", "interpolated", lambda e, a, b: np.percentile(e, 100 * a / (a + b))),
    ("raised_risk", "log odds", logit(raised_risk)),
    ("decade_odds_ratios", "Take exponentials", np.diff(effect.estimate)[::2]),
    ("aic_gains", "deviance", -np.diff([fit.deviance for fit in (linear, additive, tensor)])),
    ("forecast_errors", "square roots", np.square(forecast_errors)),
    ("forecast_bias", "average zero", with_lag.residuals.mean()),
    ("quantile_gam_loss", "fixed margin", margin_losses[1]),
    ("days_short", "with enough", 366 - days_short),
]
