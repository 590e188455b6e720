"""Draws the cases on which a student's function is tried."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flexreg_lab.questions.attempts import call
from flexreg_lab.questions.plain import Plain, to_plain
from flexreg_lab.questions.sheets import Case, Question
from flexreg_lab.questions.vetting import exposes, require

EXTRA_DRAWS = 60


@dataclass(frozen=True)
class Trials:
    """Runs a question's solution and its named mistakes on the same inputs."""

    question: Question
    solution: Callable[..., Any]
    mistakes: Mapping[str, Callable[..., Any]]
    plot_against: str | None

    def draw(
        self,
        inputs: Callable[[int], Mapping[str, Any]],
        sizes: Sequence[int],
        example: Mapping[str, Any] | None,
    ) -> tuple[Case, ...]:
        """A case of each size, and more if by bad luck a named mistake would pass them all."""
        require(callable(self.solution), "its solution is not a function; is it a `use` question?")
        require(bool(sizes), "`sizes` is empty")
        cases = [self._case(example)] if example else []
        cases += [self._case(inputs(size)) for size in sizes]
        for mistake in range(len(self.mistakes)):
            if not any(exposes(self.question, case, mistake) for case in cases):
                extras = (self._case(inputs(sizes[i % len(sizes)])) for i in range(EXTRA_DRAWS))
                found = next((c for c in extras if exposes(self.question, c, mistake)), None)
                cases += [found] if found else []
        return tuple(cases)

    def _case(self, arguments: Mapping[str, Any]) -> Case:
        # Arguments go by position, so that a student may rename the parameters.
        parameters = list(inspect.signature(self.solution).parameters)
        require(
            isinstance(arguments, Mapping) and set(arguments) == set(parameters),
            f"`inputs` and `example` must give a dict with the keys {parameters}",
        )
        require(
            self.plot_against in (None, *parameters), f"`plot_against` must be one of {parameters}"
        )
        inputs = {name: to_plain(arguments[name]) for name in parameters}
        values = list(inputs.values())
        return Case(
            inputs=list(inputs.items()),
            expected=_result(self.solution, values, "its solution"),
            mistaken=[
                _result(wrong, values, f"the mistake {message!r}")
                for message, wrong in self.mistakes.items()
            ],
            axis=inputs[self.plot_against] if self.plot_against else None,
        )


def _result(function: Callable[..., Any], arguments: list[Plain], who: str) -> Plain:
    outcome = call(function, arguments)
    reason = outcome.get("raised") or outcome.get("unreadable") or "it returns nothing"
    require(outcome.get("value") is not None, f"{who} gives no result: {reason}")
    return outcome["value"]
