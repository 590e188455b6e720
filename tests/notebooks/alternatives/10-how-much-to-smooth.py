"""Chapter 10 as other students might answer it."""

import numpy as np

import flexreg_lab as fl


def leave_one_out_score(S, y):
    others = S - np.diag(np.diag(S))
    return np.mean((y - others @ y / (1 - S.diagonal())) ** 2)


def generalised_score(S, y, power=2):
    rest = np.eye(len(y)) - S
    return len(y) ** (power - 1) * np.linalg.norm(rest @ y) ** 2 / rest.trace() ** power


def restricted_score(B, y, D, lam, fixed=None, penalised=None):
    stacked = np.r_[B, lam**0.5 * D]
    [Q] = np.linalg.lstsq(stacked, np.r_[y, np.zeros(len(D))])[1]
    fixed = len(B.T) - len(D) if fixed is None else fixed
    volume = np.prod(np.linalg.svdvals(stacked) ** 2) / lam ** (penalised or len(D))
    return (len(y) - fixed) * np.log(Q) + np.log(volume)


def band_multiple(curves, estimate, se, level, size=abs):
    return np.percentile([max(size((curve - estimate) / se)) for curve in curves.T], 100 * level)


def iterated_penalty(B, y, D, steps, fixed=None):
    lam = 1 if steps == 1 else iterated_penalty(B, y, D, steps - 1, fixed)
    U, R = np.linalg.qr(np.r_[B, lam**0.5 * D])
    beta, edf = np.linalg.solve(R, U[: len(y)].T @ y), np.sum(U[: len(y)] ** 2)
    fixed = len(B.T) - len(D) if fixed is None else fixed
    ratio = np.linalg.norm(y - B @ beta) / np.linalg.norm(D @ beta)
    return ratio**2 * (edf - fixed) / (len(y) - edf)


oak = fl.load_dataset("radiocarbon").query("2000 < cal_age < 3000")
fit = fl.gam("rc_age ~ s(cal_age, k=30, bs='ps')", oak)
ages = np.arange(2020, 2981, 5)
rows = np.subtract(*(fit.model_matrix({"cal_age": ages + h}).to_numpy() for h in (0.5, -0.5)))
se = np.sqrt(np.diag(rows @ fit.covariance.to_numpy() @ rows.T))
slope = rows @ fit.coefficients.to_numpy()
most_negative_ratio = min(slope / se)
drawn = np.subtract(*(fit.draws({"cal_age": ages + h}, 5000, seed=4) for h in (0.5, -0.5)))
slope_multiple = band_multiple(drawn, slope, se, 0.95)

# From R's mgcv: gam for the first, and bam with rho for the others.
edf_if_independent = (34.67311, 8.57935)
weather_rho = 0.5
se_inflation = 1.010652 / 0.7201505

MISTAKES = [
    ("leave_one_out_score", "ordinary residuals", lambda S, y: np.mean((S @ y - y) ** 2)),
    ("leave_one_out_score", "the sum", lambda S, y: leave_one_out_score(S, y) * y.size),
    ("generalised_score", "estimate of σ²", lambda S, y: generalised_score(S, y, power=1)),
    ("generalised_score", "too small", lambda S, y: generalised_score(S, y) / y.size),
    ("restricted_score", "n − m belongs", lambda *given: restricted_score(*given, fixed=0)),
    (
        "restricted_score",
        "p log λ",
        lambda B, *rest: restricted_score(B, *rest, penalised=len(B.T)),
    ),
    ("band_multiple", "downwards", lambda *given: band_multiple(*given, size=np.positive)),
    ("band_multiple", "both tails", lambda *given: band_multiple(*given[:3], 0.5 + given[3] / 2)),
    ("iterated_penalty", "fixed effects", lambda *given: iterated_penalty(*given, fixed=0)),
    ("iterated_penalty", "one step", lambda B, y, D, steps: iterated_penalty(B, y, D, 1)),
    ("slope_multiple", "pointwise", 1.96),
    ("edf_if_independent", "wrong order", edf_if_independent[::-1]),
    ("se_inflation", "upside down", 1 / se_inflation),
]
