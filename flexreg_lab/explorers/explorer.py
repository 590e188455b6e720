"""An explorer: a function from the controls' values to a frame."""

import base64
import gzip
import itertools
import json
import math
from collections.abc import Callable
from html import escape
from typing import Any

from flexreg_lab.explorers.controls import Choice, Control
from flexreg_lab.explorers.encoding import encode
from flexreg_lab.explorers.frames import Frame

MOST_FRAMES = 1500


class Explorer:
    """A figure with controls. Leave it as a cell's last line to show it.

    `draw` takes one keyword argument for each control. `alt` describes the figure, and what the
    controls do to it, for a reader who cannot see it. Nothing is computed until it is shown.

    >>> import numpy as np
    >>> from flexreg_lab.explorers import Panel, Slider, line
    >>> x = np.linspace(0, 1, 50)
    >>> def draw(power):
    ...     return Frame([Panel([line(x, x**power)], "x", "y")], {"Area": 1 / (power + 1)})
    >>> powers = Explorer(draw, alt="A curve that sags.", power=Slider("Power", [1, 2, 3]))
    >>> powers.frame(power=3).readouts
    {'Area': 0.25}
    """

    def __init__(self, draw: Callable[..., Frame], /, *, alt: str, **controls: Control) -> None:
        if not controls:
            raise ValueError("An explorer needs at least one control.")
        self.draw, self.alt, self.controls = draw, alt, controls

    def frame(self, **values: Any) -> Frame:
        """The frame at these values, with any other control where it starts."""
        starts = {name: control.values[control.start] for name, control in self.controls.items()}
        return self.draw(**starts | values)

    def stored(self) -> dict[str, Any]:
        """Every frame as plain data. The last control varies fastest."""
        controls = self.controls.values()
        if (count := math.prod(len(control.values) for control in controls)) > MOST_FRAMES:
            raise ValueError(
                f"These controls have {count} settings, and a page can store {MOST_FRAMES}. "
                "Give the sliders fewer values."
            )
        grid = itertools.product(*(control.values for control in controls))
        frames = (self.draw(**dict(zip(self.controls, values, strict=True))) for values in grid)
        described = [
            {"label": c.label, "names": c.names, "start": c.start, "choice": isinstance(c, Choice)}
            for c in controls
        ]
        return {**encode(frames), "controls": described}

    def to_html(self) -> str:
        """An element that stored.js brings to life, with no kernel and no network."""
        packed = gzip.compress(json.dumps(self.stored(), separators=(",", ":")).encode(), mtime=0)
        return (
            f'<div class="explorer" data-alt="{escape(self.alt)}" '
            f'data-frames="{base64.b64encode(packed).decode()}">'
            f"<noscript>{escape(self.alt)}</noscript></div>"
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        from flexreg_lab.explorers.live import live_widget

        return {**live_widget(self)._repr_mimebundle_(**options), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"Explorer (run this cell in JupyterLab for its sliders): {self.alt}"
