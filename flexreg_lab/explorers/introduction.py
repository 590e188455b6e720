"""The explorer of chapter 1, What flexible regression is for."""

from collections.abc import Callable
from functools import partial

import numpy as np

from flexreg_lab.explorers import Choice, Explorer, Frame, Slider
from flexreg_lab.explorers.quantile_regression import GUESSES, bmi_sample, guess_panels
from flexreg_lab.quantile import check_loss

LOSSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "squared": np.square,
    "absolute": np.abs,
    "check, τ = 0.9": partial(check_loss, tau=0.9),
}


def losses() -> Explorer:
    """Three ways to charge for a guess, and the summary of a sample that each one picks."""

    def draw(loss: str, guess: float) -> Frame:
        y = bmi_sample()
        readouts = {
            "Total loss": f"{LOSSES[loss](y - guess).sum():.1f}",
            "People above": f"{np.sum(y > guess)} of {len(y)}",
            "Mean error": f"{np.mean(y - guess):.1f}".replace("-", "−"),
        }
        return Frame(guess_panels(LOSSES[loss], guess), readouts)

    return Explorer(
        draw,
        alt="Above, what each of 21 people adds to the loss of a guess at their BMI. Below, the "
        "total loss against the guess. It is lowest at the mean for squared loss, at the median "
        "for absolute loss, and with two people above the guess for check loss at level 0.9.",
        loss=Choice("Loss", list(LOSSES)),
        guess=Slider("Guess", GUESSES, start=26),
    )
