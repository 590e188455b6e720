"""A small private assignment, and students' notebooks for it, for the tests of marking."""

import csv
import json
import os
import sys
import sysconfig
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from flexreg_lab.teaching.bundle import PACKAGE
from flexreg_lab.teaching.marks.rows import Mark, Row, digest

SOLUTION = """
# %% markdown
# Homework
# %%
from flexreg_lab.questions import Assignment

assignment = Assignment("homework")
# %%
import matplotlib.pyplot as plt
import numpy as np

heights = np.loadtxt("heights.csv")
# %% markdown
## 1. Centring
Write `centre(x)`, without `np.average`.
# %%
def centre(x):
    # BEGIN SOLUTION
    secret_working = np.sum(x) / np.size(x)
    return np.asarray(x) - secret_working
    # END SOLUTION
# %%
assignment.build(
    "centre",
    points=4,
    inputs=lambda rng, n: {"x": rng.normal(size=n)},
    mistakes={"You subtracted the median.": lambda x: x - np.median(x)},
    forbid=["numpy.average"],
    plot_against="x",
)
# %% markdown
## 2. A total
Add up `heights`.
# %%
# BEGIN SOLUTION
total = heights.sum()
# END SOLUTION
# %%
assignment.use("total", points=2, mistakes={"You left out the last one.": 30})
# %% markdown
## 3. A guess
# %%
# BEGIN SOLUTION
guess = "b"
# END SOLUTION
# %%
assignment.predict("guess", points=1, options={"a": "It cannot fall.", "b": "It rises."})
# %% markdown
## 4. Why?
Say why the centred values sum to zero.
# %% markdown
BEGIN SOLUTION

The model answer: $\\sum_i (x_i - \\bar x) = n\\bar x - n\\bar x$.

END SOLUTION
# %%
assignment.explain("why", points=3, scheme=["3 marks: expands the sum."])
"""
RIGHT = {
    "centre": "def centre(x):\n    return x - x.sum() / len(x)",
    "total": "total = sum(heights)",
    "guess": 'guess = "b"',
}
MEDIAN = "def centre(x):\n    return x - np.median(x)"
FULL = 7
SETUP = 'import matplotlib.pyplot as plt\nimport numpy as np\n\nheights = np.loadtxt("heights.csv")'


def code(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}


def markdown(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def answer_cell(cells, name):
    """The index of the cell, in a released notebook, in which an answer goes."""
    signs = (f"def {name}(", f"{name} = ", f"Your answer to `{name}`")
    return next(i for i, c in enumerate(cells) if any(sign in c["source"] for sign in signs))


def worked(released, before=(), after=(), **answers):
    """The released cells with answers filled in, and more cells before and after the questions."""
    cells = [dict(cell) for cell in released]
    first = answer_cell(cells, "centre")
    for name, answer in answers.items():
        label = "**Your answer to `why`:**\n\n" if name == "why" else ""
        cells[answer_cell(released, name)]["source"] = label + answer
    return [*cells[:first], *map(code, before), *cells[first:], *map(code, after)]


def notebook(cells, **metadata):
    content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content).encode()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_zip(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def read_csv(path, **dialect):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def edit_csv(path, changes, **dialect):
    """Type in a sheet and save it again. `changes` holds new cells for each student's row."""
    rows = [row | changes.get(row["student"], {}) for row in read_csv(path)]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list({n: 0 for row in rows for n in row}), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def say(sandbox, *cells):
    """Run cells in one sandboxed process, and return all that they print and raise."""
    said = []
    with sandbox.process() as process:
        for source in cells:
            process.send({"source": source, "show": True})
            while "done" not in (message := process.receive()):
                said.append(message.get("text") or message.get("error", ""))
    return "".join(said)


def python_for_anyone():
    """An interpreter that a user with no rights can run, and the environment that it needs."""

    def public(path):
        path = Path(path).resolve()
        return path.exists() and all(p.stat().st_mode & 0o001 for p in (path, *path.parents))

    libraries = [sysconfig.get_path("purelib"), str(PACKAGE.parent)]
    system = f"/usr/bin/python{sysconfig.get_python_version()}"
    python = next(filter(public, [sys.executable, system]), None)
    if not python or not all(map(public, libraries)):
        pytest.skip("This Python and its libraries are in a folder that only root may enter.")
    return python, {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(libraries)}


def row_for(student, id="", score=7, written="It cancels.", status="marked", mistake=None):
    """A row of marks out of 7, with one written answer out of 3."""
    outcome = "correct" if score == FULL else "wrong"
    marks = [
        Mark("centre", "1. Centring", FULL, outcome, score, mistake),
        Mark("why", "2. Why?", 3, "manual", None, None, written, f"v{digest(written)}"),
    ]
    return Row(student, id, "homework", status, "homework.ipynb", [], marks)
