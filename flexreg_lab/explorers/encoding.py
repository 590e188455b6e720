"""Frames as plain data for draw.js, which then has nothing left to work out.

A position is a whole number from 0 to RESOLUTION along its axis. An array is stored once, however
many frames use it, as the steps between its entries, which are small and so compress well.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from flexreg_lab.explorers.frames import Frame, Panel
from flexreg_lab.explorers.marks import Mark
from flexreg_lab.explorers.numbers import format_number, round_ticks

RESOLUTION = 4000
SHADES = 128
FAR = 1000  # Panel widths. Browsers draw paths wrongly when their coordinates are huge.


class Axis:
    """The map from the data's units to positions along one side of a panel."""

    def __init__(
        self, arrays: list[np.ndarray], limits: tuple[float, float] | None, log: bool, margin: float
    ) -> None:
        self.log = log
        if limits is None:
            seen = self._scale(np.concatenate([[], *(a.ravel() for a in arrays)]))
            seen = seen[np.isfinite(seen)]
            low, high = (seen.min(), seen.max()) if seen.size else (0.0, 1.0)
            pad = margin * (high - low) if high > low else 0.5
            self.start, self.end = low - pad, high + pad
        else:
            self.start, self.end = self._scale(np.array(limits, float))
        if not np.isfinite(self.end - self.start) or self.start == self.end:
            raise ValueError(f"The limits {limits} must differ, and be positive on a log axis.")

    def _scale(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(values) if self.log else values

    def place(self, values: np.ndarray) -> np.ndarray:
        shares = np.clip((self._scale(values) - self.start) / (self.end - self.start), -FAR, FAR)
        edge = (values > 0) == (self.end > self.start)
        return RESOLUTION * np.where(np.isinf(values), edge, shares)

    def ticks(self, named: Mapping[float, str] | None) -> list[tuple[int, str]]:
        low, high = sorted((self.start, self.end))
        if named is None:
            if not self.log:
                named = {v: format_number(v, "z.6g") for v in round_ticks(low, high)}
            elif high - low > 2:
                powers = round_ticks(low, high, most=min(5, high - low))
                named = {v: format_number(v) for v in 10**powers}
            else:
                values = np.outer(10 ** np.arange(np.floor(low), high + 1), [1, 2, 5]).ravel()
                values = values if high - low > 0.8 else round_ticks(10**low, 10**high)
                named = {v: format_number(v) for v in values}
        places = np.rint(self.place(np.array(list(named), float))).astype(int).tolist()
        pairs = zip(places, named.values(), strict=True)
        return [(place, name) for place, name in pairs if 0 <= place <= RESOLUTION]


class Encoder:
    """Encodes frames into one shared list of arrays and one of colour scales."""

    def __init__(self) -> None:
        self.arrays: list[list[int | None]] = []
        self.scales: dict[str, list[str]] = {}
        self._known: dict[bytes, int] = {}

    def array(self, values: np.ndarray) -> int:
        whole = np.rint(values) + 0.0  # Adding zero makes −0 and 0 the same bytes.
        index = self._known.setdefault(whole.tobytes(), len(self.arrays))
        if index == len(self.arrays):
            present = ~np.isnan(whole)
            steps = np.full(len(whole), None)
            steps[present] = np.diff(whole[present], prepend=0).astype(int).tolist()
            self.arrays.append(steps.tolist())
        return index

    def mark(self, mark: Mark, x: Axis, y: Axis) -> dict[str, Any]:
        extras = dict(mark.extras)
        if "sizes" in extras:
            extras["sizes"] = self.array(10 * extras["sizes"])
        if "shades" in extras:
            extras["shades"] = self.array((SHADES - 1) * extras["shades"])
            extras["limits"] = [format_number(limit) for limit in extras["limits"]]
            self.scales[extras["cmap"]] = _colour_scale(extras["cmap"])
        ys = [self.array(row) for row in y.place(mark.y)]
        return dict(shape=mark.shape, x=self.array(x.place(mark.x)), ys=ys, **mark.style, **extras)

    def panel(self, panel: Panel) -> dict[str, Any]:
        margin = 0 if any(mark.shape == "image" for mark in panel.marks) else 0.04
        x = Axis([mark.x for mark in panel.marks], panel.xlim, panel.xlog, margin)
        y = Axis([mark.y for mark in panel.marks], panel.ylim, panel.ylog, margin)
        copied = ("title", "xlabel", "ylabel", "height", "half", "aspect")
        return {name: getattr(panel, name) for name in copied} | {
            "xticks": x.ticks(panel.xticks),
            "yticks": y.ticks(panel.yticks),
            "marks": [self.mark(mark, x, y) for mark in panel.marks],
        }

    def frame(self, frame: Frame) -> dict[str, Any]:
        return {
            "panels": [self.panel(panel) for panel in frame.panels],
            "readouts": [(name, format_number(value)) for name, value in frame.readouts.items()],
        }


@cache
def _colour_scale(name: str) -> list[str]:
    from matplotlib import colormaps, colors

    return [colors.to_hex(colour) for colour in colormaps[name](np.linspace(0, 1, SHADES))]


def encode(frames: Iterable[Frame]) -> dict[str, Any]:
    """The frames, with the arrays and colour scales that they refer to."""
    encoder = Encoder()
    encoded = [encoder.frame(frame) for frame in frames]
    shared = {"arrays": encoder.arrays, "scales": encoder.scales, "resolution": RESOLUTION}
    return {"frames": encoded, **shared}
