"""Refuses a faulty question while its author is still looking at it."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

from flexreg_lab.questions.attempts import attempt
from flexreg_lab.questions.comparisons import COMPARISONS, Close, as_numbers
from flexreg_lab.questions.forbidden import locate
from flexreg_lab.questions.judging import fault, judge
from flexreg_lab.questions.plain import Plain, from_plain
from flexreg_lab.questions.sheets import Case, Question, QuestionError


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise QuestionError(complaint)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which question a complaint is about."""
    try:
        yield
    except (QuestionError, TypeError) as error:
        label = getattr(name, "__name__", name)
        raise QuestionError(f"Question `{label}`: {str(error).rstrip('.')}.") from error


def vet_declaration(
    name: str, points: float, compare: Close | None = None, **lists: Sequence[str]
) -> None:
    """Check the arguments that need no run of the solution."""
    require(isinstance(name, str) and name.isidentifier(), "its name must be a Python name, quoted")
    require(isinstance(points, Real) and 0 < points < math.inf, "`points` must be above 0")
    require(
        compare is None or type(compare) in COMPARISONS.values(),
        "`compare` must be one of the library's comparisons, such as Close(rtol=0.01), because it "
        "reaches the student as data",
    )
    for label, items in lists.items():
        is_list = not isinstance(items, str) and all(isinstance(item, str) for item in items)
        require(is_list, f"`{label}` must be a list of strings")
    for routine in lists.get("forbid", ()):
        try:
            locate(routine)
        except (ImportError, AttributeError, ValueError) as error:
            raise QuestionError(f"`{routine}` cannot be forbidden: {error}") from None


def exposes(question: Question, case: Case, mistake: int) -> bool:
    """Whether a named mistake fails this case."""
    return bool(fault(question, case, from_plain(case.mistaken[mistake]), case.expected))


def vet(question: Question, namespace: Mapping[str, Any]) -> None:
    """Check that the solution passes, a constant fails, and each mistake gets its own message."""
    for case in question.cases:
        text = json.dumps(case.expected)
        require(text != "null", "its solution is None")
        require("NaN" not in text and "Infinity" not in text, "its solution gives NaN or infinity")
        if case.axis is not None:
            x, y = as_numbers(from_plain(case.axis)), as_numbers(from_plain(case.expected))
            is_curve = x is not None and y is not None and x.ndim == 1 and x.shape == y.shape[:1]
            require(is_curve, "`plot_against` needs one number for each row of the answer")
    verdict = judge(question, attempt(question.task, namespace))
    require(
        verdict.status == "correct",
        f"its solution fails its own check. Is it random, or using a forbidden routine? "
        f"The check says: {verdict.message}",
    )
    if question.kind == "build":
        constant = _report([question.cases[0].expected] * len(question.cases))
        require(
            judge(question, constant).status != "correct",
            "a constant answer would pass; make `inputs` vary",
        )
    for index, message in enumerate(question.mistakes):
        verdict = judge(question, _report([case.mistaken[index] for case in question.cases]))
        require(
            verdict.status != "correct",
            f"the mistake {message!r} cannot be told from the right answer; "
            "change the inputs or tighten `compare`",
        )
        require(
            verdict.mistake == message,
            f"the mistake {message!r} cannot be told from {verdict.mistake or verdict.message!r}",
        )


def _report(values: list[Plain]) -> Plain:
    return {"outcomes": [{"value": value} for value in values]}
