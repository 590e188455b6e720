"""Declaring a question, comparing answers, and the student's self-check."""

from flexreg_lab.questions.attempts import attempt
from flexreg_lab.questions.comparisons import (
    AnyOrder,
    Close,
    SameCheckLoss,
    SameGram,
    SameSpan,
    UpToSign,
)
from flexreg_lab.questions.declaring import Assignment
from flexreg_lab.questions.judging import Verdict, judge
from flexreg_lab.questions.recognising import assignment_name, checked_questions, written_answer
from flexreg_lab.questions.sheets import Question, QuestionError, Sheet
from flexreg_lab.questions.tutor import Tutor

__all__ = [
    "AnyOrder",
    "Assignment",
    "Close",
    "Question",
    "QuestionError",
    "SameCheckLoss",
    "SameGram",
    "SameSpan",
    "Sheet",
    "Tutor",
    "UpToSign",
    "Verdict",
    "assignment_name",
    "attempt",
    "checked_questions",
    "judge",
    "written_answer",
]
