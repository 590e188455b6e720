"""What a student is shown of a wrong answer: the failing call, and a plot if it is a curve."""

import io
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from flexreg_lab.plots import GREY, PALETTE, house_style
from flexreg_lab.questions.comparisons import as_numbers
from flexreg_lab.questions.plain import from_plain
from flexreg_lab.questions.sheets import Case, Question


@dataclass(frozen=True, eq=False)
class Curves:
    """The student's curve, or one for each column, beside the expected ones."""

    x: np.ndarray
    got: np.ndarray
    expected: np.ndarray

    def png(self) -> bytes:
        """A plot in mid-tones on a clear ground, which reads on a light page and on a dark one."""
        from matplotlib.figure import Figure

        order = np.argsort(self.x)
        with house_style(), np.errstate(all="ignore"):
            figure = Figure(figsize=(6, 2.6))
            axes = figure.subplots()
            x, got = self.x[order], self.got[order].clip(-1e100, 1e100)
            wanted = axes.plot(x, self.expected[order], color=PALETTE[5], lw=4, alpha=0.6)
            given = axes.plot(x, got, ".-", color=PALETTE[1], lw=1)
            figure.legend(
                [wanted[0], given[0]],
                ["expected", "yours"],
                loc="outside upper right",
                ncols=2,
                labelcolor=GREY,
            )
            axes.tick_params(colors=GREY)
            axes.spines[:].set_color(GREY)
            image = io.BytesIO()
            figure.savefig(image, format="png", dpi=150, transparent=True)
        return image.getvalue()


def curves(case: Case, got: Any) -> Curves | None:
    """The curves to plot, if the question has an axis and the answer has a value for each point."""
    if case.axis is None:
        return None
    x, given, wanted = map(as_numbers, (from_plain(case.axis), got, from_plain(case.expected)))
    if x is None or given is None or wanted is None:
        return None
    fits = given.ndim in (1, 2) and len(given) == len(x) and 0 < given.size <= 4 * wanted.size
    return Curves(x, given, wanted) if fits else None


def failing_call(question: Question, case: Case, got: Any = None) -> str:
    """The inputs of a case and, given the student's result, how it differs from the right one."""
    lines = ["The smallest input on which it fails:"]
    lines += [_labelled(f"  {name} = ", from_plain(value)) for name, value in case.inputs]
    if got is not None:
        expected = from_plain(case.expected)
        label = "Expected:" if question.compare.unique else "One right answer:"
        lines += ["Yours:", _labelled("  ", got), label, _labelled("  ", expected)]
        if question.compare.unique:
            lines += _largest_gap(as_numbers(got), as_numbers(expected))
    return "\n".join(lines)


def _largest_gap(given: np.ndarray | None, wanted: np.ndarray | None) -> list[str]:
    if given is None or wanted is None or given.shape != wanted.shape or given.size < 2:
        return []
    at = np.unravel_index(np.abs(given - wanted).argmax(), given.shape)
    index = ", ".join(map(str, at))
    return [f"The largest difference is at [{index}]: {given[at]:.8g}, not {wanted[at]:.8g}."]


def _labelled(label: str, value: Any) -> str:
    with np.printoptions(precision=4, suppress=True, threshold=80, linewidth=90):
        text = np.array2string(value, separator=", ") if type(value) is np.ndarray else repr(value)
    text = text if len(text) <= 1500 else text[:1500] + " ..."
    return label + textwrap.indent(text, " " * len(label)).lstrip()
