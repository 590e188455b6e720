"""The worked assignment in docs/instructors.md runs as it is printed."""

import json
import re
import shlex

from authoring import write_notebook
from classroom import answer_cell, edit_csv, notebook, read_csv, write_zip
from typer.testing import CliRunner

from flexreg_lab.cli import app
from flexreg_lab.teaching.bundle import bundle_root

ANSWERS = {
    "check_loss": "def check_loss(u, tau):\n    return np.maximum(tau * u, (tau - 1) * u)",
    "best": "best = np.mean(crash.accel)",
    "why": "**Your answer to `why`:** Absolute error.",
}


def run(command):
    result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_the_private_assignment(tmp_path, monkeypatch):
    guide = (bundle_root() / "docs/instructors.md").read_text(encoding="utf-8")
    cells = re.findall(r"```(python|markdown)\n(.*?)```", guide, flags=re.DOTALL)
    release, grade, gradescope = re.findall(r"```bash\n(.*?)\n```", guide)
    monkeypatch.chdir(tmp_path)
    text = "".join(f"# %% {kind}\n{source}" for kind, source in cells)
    write_notebook(tmp_path / "private/week-3.ipynb", text)
    run(release)

    handout = json.loads((tmp_path / "handouts/week-3.ipynb").read_bytes())["cells"]
    work = [cell | {"source": "".join(cell["source"])} for cell in handout]
    for name, answer in ANSWERS.items():
        work[answer_cell(work, name)]["source"] = answer
    write_zip(tmp_path / "download.zip", {"studenta_11_900_week-3.ipynb": notebook(work)})
    (tmp_path / "exported.csv").write_text("Student,ID,Week 3 (5)\nPoints Possible,,7\nA,11,\n")
    run(grade)
    assert "That is the mean." in (tmp_path / "marks/report.html").read_text()
    edit_csv(tmp_path / "marks/written.csv", {"studenta": {"mark": "1"}})
    run(grade)
    assert read_csv(tmp_path / "marks/mark-sheet.csv")[1]["Week 3 (5)"] == "4"
    run(gradescope)
    assert (tmp_path / "autograder.zip").exists()
