"""Fills the templates. Each page comes in pieces, so that none is ever whole in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from flexreg_lab.questions import Sheet
from flexreg_lab.teaching.marking.results import Result
from flexreg_lab.teaching.marks.rows import Mark, Row
from flexreg_lab.teaching.marks.tables import figure
from flexreg_lab.teaching.pages.summary import summarise
from flexreg_lab.teaching.pages.text import inline, markdown, title

TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(figure=figure, inline=inline, markdown=markdown, heading=title)


def feedback_page(row: Row, result: Result | None) -> Iterator[str]:
    """A student's marks, the reasons for them, and their own work. It holds no solution."""
    sections = [(name, list(marks)) for name, marks in groupby(row.marks, lambda mark: mark.title)]
    return TEMPLATES.get_template("feedback.html").generate(
        row=row,
        sections=sections if result else [],
        parts={part.name: part for part in result.parts} if result else {},
        work=result.work if result else [],
    )


def report_page(rows: Sequence[Row]) -> Iterator[str]:
    return TEMPLATES.get_template("report.html").generate(rows=rows, summaries=summarise(rows))


def answers_page(
    rows: Sequence[Row], sheets: Mapping[str, Sheet], result: Callable[[Row], Result | None]
) -> Iterator[str]:
    """Written answers side by side, by question, under the model answer and its scheme."""
    answers: dict[tuple[str, str], list[tuple[Row, Mark]]] = {}
    for row in sorted(rows, key=lambda row: row.assignment):
        for mark in row.written:
            answers.setdefault((row.assignment, mark.name), []).append((row, mark))
    questions = {(name, q.name): q for name, sheet in sheets.items() for q in sheet.questions}

    def text(row: Row, mark: Mark) -> str:
        whole = result(row)
        parts = whole.parts if whole else []
        return next((part.written for part in parts if part.name == mark.name), mark.excerpt)

    template = TEMPLATES.get_template("written.html")
    return template.generate(answers=answers, questions=questions, text=text)
