"""Small solution notebooks for tests, written as text."""

import re
import textwrap

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from flexreg_lab.questions import Sheet, assignment_name

DEMO = '''
# %% markdown
# A demonstration
# %%
from flexreg_lab.questions import Assignment

assignment = Assignment("demo")
# %%
import numpy as np
# %% markdown
## 1. Centring
Write `centre(x)`.
# %%
def centre(x):
    """Subtract the mean."""
    # BEGIN SOLUTION
    return np.asarray(x) - np.sum(x) / np.size(x)
    # END SOLUTION
# %%
def secret_mistake(x):
    return x - np.median(x)

assignment.build(
    "centre",
    points=2,
    inputs=lambda rng, n: {"x": rng.normal(size=n)},
    mistakes={"You subtracted the median.": secret_mistake},
    hints=["Find the mean first."],
    plot_against="x",
)
# %% markdown
## 2. Two parts
# %%
# BEGIN SOLUTION
working = np.arange(11)
total = working.sum()
guess = "b"
# END SOLUTION
# %%
assignment.use("total", points=1, mistakes={"You stopped at 9.": 45}, takeaway="It is 55.")
assignment.predict("guess", points=0.5, options={"a": "It cannot fall.", "b": "It rises."})
# %% markdown
## 3. Why?
Say why.
# %% markdown
BEGIN SOLUTION

Because the residuals sum to zero.

END SOLUTION
# %%
assignment.explain("why", points=3, scheme=["3 marks: mentions the residuals."])
'''


def write_notebook(path, text=DEMO):
    """Save a notebook whose cells each begin with a line `# %%` or `# %% markdown`."""
    cells = []
    for chunk in textwrap.dedent(text).split("# %%")[1:]:
        kind, _, source = chunk.partition("\n")
        new_cell = new_markdown_cell if kind.strip() == "markdown" else new_code_cell
        cells.append(new_cell(source.strip("\n")))
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells), path)
    return path


def practice_sheet(notebook):
    """The practice data of a released notebook."""
    (source,) = (cell.source for cell in notebook.cells if assignment_name(cell.source))
    return Sheet.unpack(re.findall(r'"(.+)"', source)[-1])
