"""How a solution notebook declares its questions. See docs/writing-questions.md."""

import inspect
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flexreg_lab.questions.comparisons import Close
from flexreg_lab.questions.plain import to_plain
from flexreg_lab.questions.sheets import Case, Question, QuestionError
from flexreg_lab.questions.trials import Trials
from flexreg_lab.questions.vetting import naming, require, vet, vet_declaration

PRACTICE_SEED = 0
SIZES = (4, 5, 6, 10, 20, 40)
TO_ROUNDING = Close()
TO_THREE_FIGURES = Close(rtol=5e-3)


class Assignment:
    """The questions of one solution notebook.

    Each method declares one answer, by the name that it has in the notebook, and at once checks
    the solution and the mistakes. Declare several in one cell to give a question parts.
    """

    def __init__(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise QuestionError(
                f"An assignment's name holds only letters, digits, '.', '-' and '_', not {name!r}."
            )
        self.name = name
        self.seed = PRACTICE_SEED
        self.questions: dict[str, Question] = {}
        self._namespace = inspect.stack(context=0)[1].frame.f_globals

    def build(
        self,
        name: str,
        *,
        points: float,
        inputs: Callable[[np.random.Generator, int], Mapping[str, Any]],
        example: Mapping[str, Any] | None = None,
        sizes: Sequence[int] = SIZES,
        mistakes: Mapping[str, Callable[..., Any]] | None = None,
        compare: Close = TO_ROUNDING,
        forbid: Sequence[str] = (),
        plot_against: str | None = None,
        hints: Sequence[str] = (),
        takeaway: str = "",
    ) -> None:
        """The student writes the function `name`.

        It is tried on `example`, and then on `inputs(rng, n)` for each `n` in `sizes`; both give
        its arguments by name. `mistakes` maps a message to a wrong function that should get it.
        """
        with naming(name):
            mistakes = mistakes or {}
            vet_declaration(name, points, compare, hints=hints, forbid=forbid)
            question = Question(
                name,
                "build",
                points,
                hints=tuple(hints),
                compare=compare,
                mistakes=tuple(mistakes),
                forbid=tuple(forbid),
                takeaway=takeaway,
            )
            trials = Trials(question, self._solution(name), mistakes, plot_against)
            # A stream for each question, so that adding one leaves the others' inputs alone.
            rng = np.random.default_rng([self.seed, zlib.crc32(name.encode())])
            cases = trials.draw(lambda size: inputs(rng, size), sorted(sizes), example)
            self._add(replace(question, cases=cases))

    def use(
        self,
        name: str,
        *,
        points: float,
        mistakes: Mapping[str, Any] | None = None,
        compare: Close | None = None,
        plot_against: Any = None,
        hints: Sequence[str] = (),
        takeaway: str = "",
    ) -> None:
        """The student analyses data, and stores a result in the variable `name`.

        `mistakes` maps a message to a wrong value that should get it. Unless `compare` says
        otherwise, integers must be exact, and other numbers right to three significant figures.
        """
        with naming(name):
            mistakes, solution = mistakes or {}, self._solution(name)
            if compare is None:
                compare = Close(rtol=1e-12) if _is_integer(solution) else TO_THREE_FIGURES
            vet_declaration(name, points, compare, hints=hints)
            mistaken = [to_plain(value) for value in mistakes.values()]
            self._add(
                Question(
                    name,
                    "use",
                    points,
                    hints=tuple(hints),
                    cases=(Case([], to_plain(solution), mistaken, to_plain(plot_against)),),
                    compare=compare,
                    mistakes=tuple(mistakes),
                    takeaway=takeaway,
                )
            )

    def predict(
        self, name: str, *, points: float, options: Mapping[str, str], hints: Sequence[str] = ()
    ) -> None:
        """The student stores a choice, such as "b", in the variable `name`.

        `options` maps every choice to what the student is then told: why it is wrong, or right.
        """
        with naming(name):
            vet_declaration(name, points, hints=hints)
            replies = {str(option).casefold(): reply for option, reply in options.items()}
            right = str(self._solution(name)).casefold()
            require(right in replies, f"its solution, {right!r}, is not one of its options")
            require(len(replies) > 1, "it needs at least two options")
            require(all(replies.values()), "every option needs a reply")
            wrong = {option: reply for option, reply in replies.items() if option != right}
            self._add(
                Question(
                    name,
                    "predict",
                    points,
                    hints=tuple(hints),
                    cases=(Case([], right, list(wrong)),),
                    mistakes=tuple(wrong.values()),
                    options=tuple(sorted(replies)),
                    takeaway=replies[right],
                )
            )

    def explain(
        self, name: str, *, points: float, scheme: Sequence[str], hints: Sequence[str] = ()
    ) -> None:
        """The student writes an answer, which the instructor marks by `scheme`.

        The model answer is the solution block of the Markdown cell above.
        """
        with naming(name):
            vet_declaration(name, points, hints=hints, scheme=scheme)
            require(bool(scheme), "it needs a marking scheme")
            self._add(Question(name, "explain", points, hints=tuple(hints), scheme=tuple(scheme)))

    def _solution(self, name: str) -> Any:
        require(isinstance(name, str), "give the answer's name in quotes")
        require(name in self._namespace, "no cell above defines it")
        return self._namespace[name]

    def _add(self, question: Question) -> None:
        if question.automatic:
            vet(question, self._namespace)
        self.questions[question.name] = question
        print(
            f"{question.name} ({question.kind}): points {question.points:g}, "
            f"named mistakes {len(question.mistakes)}, hints {len(question.hints)}"
        )


def _is_integer(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return all(np.asarray(item).dtype.kind in "iu" for item in items)
