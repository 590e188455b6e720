"""A simulated class for one of the book's chapters. No two notebooks are the same."""

import json
import random
from dataclasses import dataclass

from flexreg_lab.teaching.bundle import bundle_root
from flexreg_lab.teaching.markup import replace_blocks
from flexreg_lab.teaching.safeguards import names_in
from flexreg_lab.teaching.solutions import load_solution

CHAPTER = "08-regression-splines"
OWN_PLOT = "import matplotlib.pyplot as plt\n\nplt.scatter(cal_age, rc_age, s={size});"
SLIPS = {
    "build": "\n\nright_{0} = {0}\n{0} = lambda *given: np.asarray(right_{0}(*given)) ** 2 + 0.5",
    "use": "\n{0} = 2 * np.asarray({0})",
    "predict": '\n{0} = "A" if {0} != "A" else "B"',
}


@dataclass
class Student:
    cells: list[dict]
    score: float  # what the notebook deserves

    def saved(self) -> bytes:
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [cell | {"id": f"cell-{n}"} for n, cell in enumerate(self.cells)]
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
        return json.dumps(notebook | {"cells": cells}).encode()


def code_cell(source: str) -> dict:
    empty = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "source": source, **empty}


class Chapter:
    def __init__(self) -> None:
        self.solution = load_solution(bundle_root() / f"solutions/{CHAPTER}.ipynb", seed=0)
        released = json.loads((bundle_root() / f"exercises/{CHAPTER}.ipynb").read_bytes())
        self.blank = [cell | {"source": "".join(cell["source"])} for cell in released["cells"]]
        self.answers = {
            index: replace_blocks(cell.source, lambda block, indent: block)
            for index, cell in enumerate(self.solution.cells)
            if cell.cell_type == "code" and "BEGIN SOLUTION" in cell.source
        }

    def student(self, number: int) -> Student:
        """Each answer is right, wrong or blank, by chance. Every student draws one plot."""
        chance = random.Random(number)
        skill = chance.betavariate(4, 1.5)
        cells, score = [dict(cell) for cell in self.blank], 0.0
        for index, source in self.answers.items():
            if chance.random() > 0.5 + skill / 2:
                continue
            bound = names_in(source).bound
            for question in self.solution.sheet.questions:
                if question.name in bound and chance.random() < skill:
                    score += question.points
                elif question.name in bound:
                    source += SLIPS[question.kind].format(question.name)
            cells[index]["source"] = source
        for name, index in self.solution.model_in.items():
            if chance.random() < skill:
                text = rf"Simulated answer {number}: $\hat\beta = (B^\top B)^{{-1}} B^\top y$."
                cells[index]["source"] = f"**Your answer to `{name}`:**\n\n{text}"
        cells[-1] = code_cell(OWN_PLOT.format(size=10 + number / 100))
        return Student([*cells, self.blank[-1]], score)
