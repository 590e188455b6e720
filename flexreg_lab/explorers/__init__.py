"""Figures with sliders: live in JupyterLab, and stored over a grid for the HTML book.

Each chapter's ready-made explorers are functions in a module of its own, such as
`flexreg_lab.explorers.penalised_splines`.
"""

from flexreg_lab.explorers.controls import Choice, Slider
from flexreg_lab.explorers.explorer import Explorer
from flexreg_lab.explorers.frames import Frame, Panel
from flexreg_lab.explorers.marks import (
    band,
    bars,
    heatmap,
    hline,
    line,
    points,
    rug,
    segments,
    steps,
    text,
    vline,
)

__all__ = [
    "Choice",
    "Explorer",
    "Frame",
    "Panel",
    "Slider",
    "band",
    "bars",
    "heatmap",
    "hline",
    "line",
    "points",
    "rug",
    "segments",
    "steps",
    "text",
    "vline",
]
