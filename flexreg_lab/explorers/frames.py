"""One picture of an explorer: its panels and the numbers printed with them."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from flexreg_lab.explorers.marks import Mark


@dataclass(frozen=True)
class Panel:
    """A pair of axes. Later marks are drawn over earlier ones.

    Limits that are left out follow the data, so give them wherever the data move: a curve can
    be seen to change only against axes that keep still. Limits in falling order flip an axis.
    `xticks` and `yticks` map positions to names. `height` is in pixels; `half` panels stand in
    pairs on a wide screen; `aspect` fixes the ratio of the axes' height to their width, for maps.
    """

    marks: Sequence[Mark]
    xlabel: str
    ylabel: str
    _: KW_ONLY
    title: str = ""
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    xlog: bool = False
    ylog: bool = False
    xticks: Mapping[float, str] | None = None
    yticks: Mapping[float, str] | None = None
    height: int = 290
    half: bool = False
    aspect: float | None = None


@dataclass(frozen=True)
class Frame:
    """What an explorer shows at one setting of its controls."""

    panels: Sequence[Panel]
    readouts: Mapping[str, float | str] = field(default_factory=dict)
