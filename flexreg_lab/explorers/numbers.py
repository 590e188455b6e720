"""Numbers as a reader expects to see them."""

import re

import numpy as np

SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def format_number(value: float | str, spec: str = "") -> str:
    """Format with a true minus sign and powers of ten; by default to three figures or so.

    Text passes through unchanged.

    >>> [format_number(v) for v in (-0.12345, 2486.9, 4.24e10, 1e-5)]
    ['−0.123', '2487', '4.24 × 10¹⁰', '10⁻⁵']
    >>> format_number(0.953, ".0%")
    '95%'
    """
    if isinstance(value, str):
        return value
    plain = format(value, spec or (".0f" if 100 <= abs(value) < 99999.5 else "z.3g"))
    if parts := re.fullmatch(r"(.+)e([+-]\d+)", plain):
        power = "10" + str(int(parts[2])).translate(SUPERSCRIPTS)
        plain = power if parts[1] == "1" else f"{parts[1]} × {power}"
    return plain.replace("-", "−").replace("inf", "∞")


def round_ticks(low: float, high: float, most: float = 6) -> np.ndarray:
    """Multiples of 1, 2 or 5 times a power of ten that lie between the limits.

    >>> round_ticks(1990, 3010).tolist()
    [2000.0, 2200.0, 2400.0, 2600.0, 2800.0, 3000.0]
    """
    least = (high - low) / most
    candidates = 10.0 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = candidates[candidates >= least * (1 - 1e-9)][0]
    return step * np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
