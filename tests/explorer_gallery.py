"""One explorer that uses every kind of mark, axis and control."""

import numpy as np

from flexreg_lab import explorers as ex


def gallery():
    x = np.linspace(0, 1, 41)

    def draw(power, family):
        if family == "broken":
            raise ArithmeticError("no such curve")
        y = x**power if family == "power" else np.sin(power * x) ** 2
        curves = [
            ex.band(x, y - 0.1, y + 0.1, label="Band"),
            ex.line(x, np.outer(y, [0.2, 0.4, 0.6]), colour="cycle", width=1),
            ex.line(x, y, label="<b>Curve</b>"),
            ex.points(x[::5], y[::5], size=2 + 4 * x[::5], hollow=True, label="Points"),
            ex.rug(x[::4] ** 2, label="Rug"),
            ex.hline(0.5),
            ex.text(0.2, 0.8, "</script> & words"),
        ]
        blocks = [
            ex.bars(x[:-4:4], x[4::4], y[2::4], label="Bars"),
            ex.steps(x[::4], y[2::4] / 2, colour="vermilion"),
            ex.segments(x[2::4], y[2::4], x[2::4], 1),
        ]
        surface = [
            ex.heatmap(x, x[:21], np.outer(x[:21], y), limits=(0, 0.5), label="Height"),
            ex.points([0.2, 0.9], [0.1, 0.4], 6, values=[0.5, 0], limits=(0, 0.5)),
        ]
        logs = [ex.line(10 ** (8 * x - 4), 1 + 30 * y), ex.vline(10.0**power)]
        panels = [
            ex.Panel(curves, "x", "y", xlim=(0, 1), ylim=(0, 1), half=True),
            ex.Panel(blocks, "x", "y", title="Blocks", half=True),
            ex.Panel(surface, "x", "y", aspect=0.5, half=True, height=200),
            ex.Panel(logs, "λ", "y", xlog=True, ylog=True, half=True, height=200),
        ]
        return ex.Frame(panels, {"Setting": f"{family} {power}"})

    return ex.Explorer(
        draw,
        alt='Every "mark" that an explorer can show.',
        power=ex.Slider("Power", [1, 2, 3]),
        family=ex.Choice("Family", ["power", "wave"]),
    )
