import pytest

from flexreg_lab.questions import Question, assignment_name, checked_questions, written_answer
from flexreg_lab.questions.recognising import PLACEHOLDER, answer_box

STATEMENT = "## 3. Why?\n\nSay why."
WHY = Question("why", "explain", 2, statement=STATEMENT, followed_by="## 4. Next")
LABEL = "**Your answer to `why`:**"


def text(source):
    return {"cell_type": "markdown", "source": source.splitlines(keepends=True)}


def code(source):
    return {"cell_type": "code", "source": source}


CHECK = code('tutor.check("why")')


def test_checks_are_found_in_any_spelling_and_despite_errors():
    source = "%time f(\ntutor.check( 'a',\n \"b\" )\n# tutor.check('c')\ntutor.hint('d')"
    assert checked_questions(source) == ["a", "b"]
    assert assignment_name('tutor = Tutor(\n    "08-splines",\n    "eNr') == "08-splines"
    assert assignment_name('# tutor = Tutor("08-splines")') is None


@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        ([text(answer_box("why")), CHECK], ""),
        ([CHECK], ""),
        ([text(f"{LABEL}\n\n*Because* so."), CHECK], "*Because* so."),
        ([text(f"{LABEL} **Yes**.\n{PLACEHOLDER}"), CHECK], "**Yes**."),
        ([text("your answer to why: because"), CHECK], "because"),
        ([text(answer_box("why")), text("One."), text("## Two"), CHECK], "One.\n\n## Two"),
        ([text(answer_box("why")), code("1 + 1"), CHECK], "```python\n1 + 1\n```"),
        ([text("Label deleted."), CHECK], "Label deleted."),
        ([text(f"{LABEL} Check deleted."), text("## 4. Next")], "Check deleted."),
        ([text(f"{LABEL} Mine."), text("**Your answer to `how`:** Other."), CHECK], "Mine."),
        ([text(f"{LABEL} Copied."), text(f"{LABEL} Copied."), CHECK], "Copied."),
        ([text(answer_box("why")), CHECK, text("Below."), text("## 4. Next")], "Below."),
        ([text(answer_box("why")), CHECK, text("## 4. Next"), text("Statement.")], ""),
    ],
)
def test_written_answers_survive_editing(cells, answer):
    notebook = [text("Earlier."), code('tutor.check("other")'), text(STATEMENT), *cells]
    assert written_answer(WHY, notebook) == answer
