"""Chapter 7 as other students might answer it."""

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev, legendre

import flexreg_lab as fl


def hinge_basis(x):
    return [[1, value, value - 0.6 if value > 0.6 else 0] for value in x]


def vee_basis(x, kappa):
    return pd.DataFrame({"one": 1, "x": x, "vee": np.sqrt((x - kappa) ** 2)})


def curve_with_errors(B, y, B_new, used=None, power=0.5):
    inverse = np.linalg.inv(B.T @ B)
    beta = inverse @ B.T @ y
    variance = (y @ y - y @ B @ beta) / (len(y) - (len(beta) if used is None else used))
    return [B_new @ beta, np.diag(variance * B_new @ inverse @ B_new.T) ** power]


def wave_basis(x, period, harmonics, turn=2 * np.pi):
    angles = [k * turn * x / period for k in range(1, harmonics + 1)]
    return np.transpose([wave(angle) for angle in angles for wave in (np.cos, np.sin)] + [x**0])


def scaled(x):
    return np.interp(x, [x.min(), x.max()], [-1, 1])


def orthonormal_columns(x, degree):
    return np.linalg.qr(chebyshev.chebvander(scaled(x), degree))[0]


def plain_legendre(x, degree):
    columns = legendre.legvander(scaled(x), degree)
    return columns / np.sqrt((columns**2).sum(axis=0))


potatoes = fl.load_dataset("potatoes")
forecasts = [
    fl.gam(f"glucose ~ poly(weeks, {r})", potatoes).predict({"weeks": [26]})[0] for r in range(1, 7)
]
glucose_at_26 = np.round(forecasts[1:])

temperatures = fl.load_dataset("canada").query("station == 'Vancouver'")["temperature"]
spectrum = np.fft.rfft(temperatures)
warmest_day = 1 + np.fft.irfft(spectrum[:3], 365).argmax()
annual_amplitude = 2 * abs(spectrum[1]) / 365

# A corner between two observed times is where the separate lines on each side cross.
early, late = (
    np.polyfit(part["weeks"], part["glucose"], 1)
    for part in (potatoes.query("weeks <= 11"), potatoes.query("weeks >= 14"))
)
[best_corner] = np.roots(early - late)

MISTAKES = [
    ("hinge_basis", "negative there", lambda x: np.c_[x**0, x, x - 0.6]),
    ("hinge_basis", "jumps", lambda x: np.c_[x**0, x, np.where(x > 0.6, x, 0)]),
    ("vee_basis", "the hinge", lambda x, kappa: np.c_[x**0, x, (x - kappa).clip(0)]),
    ("vee_basis", "always at 0.6", lambda x, kappa: np.c_[x**0, x, abs(x - 0.6)]),
    ("curve_with_errors", "n − p", lambda *given: curve_with_errors(*given, used=0)),
    ("curve_with_errors", "variances", lambda *given: curve_with_errors(*given, power=1)),
    ("wave_basis", "two periods", lambda *given: wave_basis(*given, turn=np.pi)),
    ("wave_basis", "constant", lambda *given: wave_basis(*given)[:, :-1]),
    ("orthonormal_columns", "Legendre", plain_legendre),
    ("orthonormal_columns", "constant", lambda *given: orthonormal_columns(*given)[:, 1:]),
    ("glucose_at_26", "degrees 1 to 5", forecasts[:5]),
    ("warmest_day", "first harmonic alone", 1 + np.fft.irfft(spectrum[:2], 365).argmax()),
    ("annual_amplitude", "whole range", 2 * annual_amplitude),
    ("annual_amplitude", "whole curve", np.ptp(np.fft.irfft(spectrum[:3], 365)) / 2),
]
