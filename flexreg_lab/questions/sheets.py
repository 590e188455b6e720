"""Questions as data: what a run of a solution notebook leaves behind."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from flexreg_lab.questions.comparisons import COMPARISONS, Close
from flexreg_lab.questions.plain import Plain

FORMAT = 1


class QuestionError(ValueError):
    """A fault in a solution notebook, or in the practice data made from one."""


@dataclass(frozen=True)
class Case:
    """One trial of an answer. A question with a fixed answer has one case, with no inputs."""

    inputs: list[tuple[str, Plain]]  # in the order of the function's parameters
    expected: Plain
    mistaken: list[Plain]  # what each of the question's mistakes gives
    axis: Plain = None  # what to plot the result against, if it is a curve


@dataclass(frozen=True)
class Question:
    """One answer, and its marks. The parts of a longer question share a title."""

    name: str  # of the student's variable or function
    kind: Literal["build", "use", "predict", "explain"]
    points: float
    title: str = ""
    statement: str = ""
    hints: tuple[str, ...] = ()
    cases: tuple[Case, ...] = ()
    compare: Close = field(default_factory=Close)
    mistakes: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    takeaway: str = ""  # said after a right answer
    withheld: bool = False  # assessed work: the case holds only the answer's form
    model_answer: str = ""
    scheme: tuple[str, ...] = ()
    followed_by: str = ""  # the first line of the next Markdown cell, where a written answer ends

    @property
    def automatic(self) -> bool:
        return self.kind != "explain"

    @property
    def task(self) -> dict[str, Plain]:
        """All that `attempt` needs, and nothing that gives the answer away."""
        calls = [[value for _, value in case.inputs] for case in self.cases]
        inputs = calls if self.kind == "build" else None
        return {"name": self.name, "inputs": inputs, "forbid": list(self.forbid)}

    def to_data(self) -> dict[str, Plain]:
        compare = [type(self.compare).__name__, asdict(self.compare)]
        cases = [vars(case) for case in self.cases]
        return vars(self) | {"compare": compare, "cases": cases}

    @classmethod
    def from_data(cls, data: dict[str, Plain]) -> Self:
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in data.items()
        }
        comparison, settings = fields.pop("compare")
        if comparison not in COMPARISONS:
            raise _too_new()
        cases = tuple(Case(**case) for case in fields.pop("cases"))
        return replace(cls(**fields), cases=cases, compare=COMPARISONS[comparison](**settings))


@dataclass(frozen=True)
class Sheet:
    """An assignment's questions, in the order of its notebook."""

    name: str
    questions: tuple[Question, ...]

    @property
    def max_score(self) -> float:
        """The marks for the automatically marked questions."""
        return sum(question.points for question in self.questions if question.automatic)

    def to_data(self) -> dict[str, Plain]:
        questions = [question.to_data() for question in self.questions]
        return {"format": FORMAT, "name": self.name, "questions": questions}

    @classmethod
    def from_data(cls, data: dict[str, Plain]) -> Self:
        if data["format"] > FORMAT:
            raise _too_new()
        return cls(data["name"], tuple(map(Question.from_data, data["questions"])))

    def pack(self) -> str:
        """The sheet as one line of text, which spoils no answer when it is glanced at."""
        text = json.dumps(self.to_data(), separators=(",", ":"))
        return base64.b64encode(zlib.compress(text.encode(), level=9)).decode()

    @classmethod
    def unpack(cls, packed: str) -> Self:
        try:
            data = json.loads(zlib.decompress(base64.b64decode(packed)))
        except (ValueError, zlib.error):
            raise QuestionError(
                "The practice data in this cell is damaged. Undo your edit, or copy the cell from "
                "a fresh copy of the notebook. Your answers are not affected."
            ) from None
        return cls.from_data(data)


def _too_new() -> QuestionError:
    return QuestionError(
        "These questions were made by a newer flexreg-lab. Upgrade it, and restart the kernel."
    )
