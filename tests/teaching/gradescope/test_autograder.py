"""Runs the autograder's own scripts in a copy of Gradescope's folders."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from zipfile import ZipFile

import pytest
from classroom import MEDIAN, RIGHT, notebook, python_for_anyone, worked, write_files
from typer.testing import CliRunner

from flexreg_lab.cli import app
from flexreg_lab.teaching.gradescope.run import run


@pytest.fixture(scope="module")
def autograder(tmp_path_factory, solution):
    path = tmp_path_factory.mktemp("gradescope") / "autograder.zip"
    result = CliRunner().invoke(app, ["gradescope", str(solution), "--out", str(path)])
    assert "points to 7" in result.output
    return path


@pytest.fixture
def root(autograder):
    with tempfile.TemporaryDirectory() as folder, ZipFile(autograder) as archive:
        archive.extractall(Path(folder, "source"))
        Path(folder, "results").mkdir()
        Path(folder).chmod(0o755)
        yield Path(folder)


def peeking(released, root):
    """Right but for the first question, unless it can read the answers or write the results."""
    peek = (
        f"guess = 'b'\nguess = open('{root}/source/assignment.json').read()\n"
        f"guess = open('{root}/results/results.json', 'w')"
    )
    return notebook(worked(released, centre=MEDIAN, total=RIGHT["total"], guess=peek))


def test_the_zip_holds_executable_scripts_and_no_solution(autograder):
    with ZipFile(autograder) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111 == 0o111
        assert not any(b"secret_working" in archive.read(name) for name in archive.namelist())
        assert [name for name in archive.namelist() if "files/" in name] == ["files/heights.csv"]


def test_the_scripts_set_up_and_mark(root, released):
    # The requirements are met from this environment, so pip has nothing to fetch.
    environment = os.environ | {
        "AUTOGRADER_ROOT": str(root),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
    }
    subprocess.run(["bash", root / "source/setup.sh"], env=environment, cwd=root, check=True)
    write_files(root / "submission", {"mine.ipynb": peeking(released, root), "a.pdf": b"%PDF"})
    shutil.copy(root / "source/run_autograder", root)
    subprocess.run(["bash", root / "run_autograder"], env=environment, cwd=root, check=True)
    tests = json.loads((root / "results/results.json").read_text())["tests"]
    assert [(t["name"], t["score"], t["max_score"], t["status"]) for t in tests] == [
        ("1. Centring: centre", 0, 4, "failed"),
        ("2. A total: total", 2, 2, "passed"),
        ("3. A guess: guess", 1, 1, "passed"),
    ]
    assert "You subtracted the median." in tests[0]["output"]
    assert {test["visibility"] for test in tests} == {"after_published"}


@pytest.mark.skipif(os.geteuid() != 0, reason="Gradescope runs as root, and this test does not.")
def test_a_container_without_landlock_still_hides_the_answers(root, released):
    python, environment = python_for_anyone()
    write_files(
        root, {"lib/landlockpy.py": b"raise OSError", "submission/a.ipynb": peeking(released, root)}
    )
    environment["PYTHONPATH"] = f"{root / 'lib'}{os.pathsep}{environment['PYTHONPATH']}"
    command = [python, "-m", "flexreg_lab.teaching.gradescope.run", root]
    subprocess.run(command, env=environment, cwd=root, check=True)
    tests = json.loads((root / "results/results.json").read_text())["tests"]
    assert [test["score"] for test in tests] == [0, 2, 1]


def test_a_submission_that_is_unclear_is_handed_back_with_the_reason(root, released):
    write_files(root / "submission", {"homework.pdf": b"%PDF"})
    assert run(root)["score"] == 0 and "It is a PDF" in run(root)["output"]
    write_files(root / "submission", dict.fromkeys(["a.ipynb", "b.ipynb"], notebook(released)))
    assert "several notebooks: a.ipynb, b.ipynb" in run(root)["output"]
