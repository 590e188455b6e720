"""The self-check in a student's notebook."""

import inspect
from collections import Counter
from typing import Any

from flexreg_lab.questions.attempts import attempt
from flexreg_lab.questions.cards import Card, hint_card, progress_card, verdict_card
from flexreg_lab.questions.judging import Verdict, judge
from flexreg_lab.questions.plain import from_plain
from flexreg_lab.questions.sheets import Question, Sheet


class Tutor:
    """Checks answers against the practice data that `flexreg release` put in the notebook.

    After a function fails its check, `failing_input` holds the arguments that it failed on, so
    `my_function(*tutor.failing_input)` repeats the call.
    """

    def __init__(self, assignment: str, practice: str) -> None:
        self.assignment = assignment
        self.failing_input: tuple[Any, ...] = ()
        self._questions = {question.name: question for question in Sheet.unpack(practice).questions}
        self._namespace = inspect.stack(context=0)[1].frame.f_globals
        self._verdicts: dict[str, Verdict] = {}
        self._hints_given: Counter[str] = Counter()

    def check(self, *names: str) -> None:
        """Say whether each named answer is right and, if it is not, what is wrong."""
        for question in map(self._question, names):
            verdict = self._verdicts[question.name] = self._judge(question)
            if verdict.case:
                self.failing_input = tuple(from_plain(value) for _, value in verdict.case.inputs)
            _show(verdict_card(question, verdict))

    def hint(self, name: str) -> None:
        """Give one more hint than last time."""
        question = self._question(name)
        self._hints_given[name] += 1
        _show(hint_card(question, self._hints_given[name]))

    def progress(self) -> None:
        """Show the marks so far. An answer counts as it was at its last check."""
        rows = [
            (question, self._verdicts.get(name) or self._judge(question))
            for name, question in self._questions.items()
        ]
        _show(progress_card(rows))

    def _judge(self, question: Question) -> Verdict:
        return judge(question, attempt(question.task, self._namespace))

    def _question(self, name: str) -> Question:
        if not isinstance(name, str) or name not in self._questions:
            known = ", ".join(f'"{known}"' for known in self._questions)
            raise ValueError(f"Name a question, in quotes. This notebook has {known}.")
        return self._questions[name]


def _show(card: Card) -> None:
    from IPython.display import display

    display(card)
