"""The summary of an additive quantile model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from flexreg_lab.design import Design
from flexreg_lab.fitting import Summary
from flexreg_lab.fitting.summary import missing_note
from flexreg_lab.quantile.additive.level import LevelFit
from flexreg_lab.quantile.additive.sample import as_counts

if TYPE_CHECKING:
    from flexreg_lab.quantile.additive.fit import QuantileGamFit

FEW_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QuantileGamSummary(Summary):
    coefficients: pd.DataFrame
    smooths: pd.DataFrame
    levels: pd.DataFrame


def summarise(fit: "QuantileGamFit") -> QuantileGamSummary:
    taus, parts = fit.levels.given, [fit.parts[place] for place in fit.levels.places]

    def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
        return (
            pd.concat(tables, keys=taus, names=["tau", None]) if fit.levels.is_list else tables[0]
        )

    levels = {
        "edf": fit.edf,
        "mean_loss": fit.loss(),
        "below": fit.calibration()["below"].to_numpy(),
        "bandwidth": fit.bandwidth,
    }
    at = f"{len(taus)} levels" if len(taus) > 1 else f"τ = {taus[0]:g}"
    return QuantileGamSummary(
        title=f"{fit.frame.formula.text}  (additive quantile model, {at})",
        statistics=pd.Series({"n": fit.n, "p": fit.design.size}),
        coefficients=stacked([_coefficients(fit.design, part) for part in parts]),
        smooths=stacked([_smooths(fit.design, part) for part in parts]),
        levels=pd.DataFrame(levels, pd.Index(taus, name="tau")),
        notes=(*missing_note(fit.n_missing), *_thin_tails(fit), *filter(None, [fit.trouble])),
    )


def _coefficients(design: Design, part: LevelFit) -> pd.DataFrame:
    columns = [i for term in design.terms if term.kind == "parametric" for i in term.columns]
    estimate = design.named(part.coefficients)[columns]
    se = np.sqrt(np.diag(design.named(design.named(part.covariance).T))[columns])
    p_value = 2 * special.stdtr(part.df, -np.abs(estimate / se))
    table = {"estimate": estimate, "se": se, "t": estimate / se, "p_value": p_value}
    return pd.DataFrame(table, [design.names[i] for i in columns])


def _smooths(design: Design, part: LevelFit) -> pd.DataFrame:
    terms = [term for term in design.terms if term.kind != "parametric"]
    table = {
        "edf": [part.edf[term.columns].sum() for term in terms],
        "max_edf": [len(term.columns) for term in terms],
    }
    return pd.DataFrame(table, [term.label for term in terms])


def _thin_tails(fit: "QuantileGamFit") -> list[str]:
    total = as_counts(fit.frame.weights).sum()
    thin = [f"{tau:g}" for tau in fit.levels.given if total * min(tau, 1 - tau) < FEW_ROWS - 1e-9]
    note = (
        f"Fewer than {FEW_ROWS} rows are expected beyond the curve at τ = {', '.join(thin)}. Its "
        "shape comes from the other rows, and its band is only a rough guide."
    )
    return [note] if thin else []
