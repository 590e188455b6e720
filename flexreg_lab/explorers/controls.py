"""What the reader can change. Every control has a finite list of values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from flexreg_lab.explorers.numbers import format_number


class Control:
    """A label, the values on offer, their names, and the position to start from."""

    def __init__(self, label: str, values: list[Any], names: list[str], start: int) -> None:
        if len(values) < 2:
            raise ValueError(f"The control {label!r} needs at least two values.")
        self.label, self.values, self.names, self.start = label, values, names, start


class Slider(Control):
    """A slider over numbers. It starts at the value nearest to `start`, or in the middle.

    `names` replaces the numbers shown beside it, for example by dates.

    >>> slider = Slider("Penalty λ", [0.01, 1, 1e6], start=0.9)
    >>> slider.names, slider.start
    (['0.01', '1', '10⁶'], 1)
    """

    def __init__(
        self,
        label: str,
        values: Iterable[float],
        start: float | None = None,
        names: Iterable[str] | None = None,
    ) -> None:
        numbers = np.array(list(values))
        shown = list(map(format_number, numbers) if names is None else names)
        if len(shown) != len(numbers):
            raise ValueError(f"The slider {label!r} needs one name for each value.")
        position = len(numbers) // 2 if start is None else int(np.abs(numbers - start).argmin())
        super().__init__(label, numbers.tolist(), shown, position)


class Choice(Control):
    """A row of buttons, from a list of values or a mapping of names to values.

    >>> Choice("Fit", {"local mean": 0, "local linear": 1}, start=1).start
    1
    """

    def __init__(self, label: str, options: Iterable[Any], start: Any = None) -> None:
        named = options if isinstance(options, Mapping) else {str(v): v for v in options}
        values = list(named.values())
        if start is not None and start not in values:
            raise ValueError(f"The choice {label!r} cannot start at {start!r}: it offers {values}.")
        super().__init__(label, values, list(named), 0 if start is None else values.index(start))
