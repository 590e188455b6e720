"""One private assignment and one sandbox, shared by the tests of marking."""

import pytest
from authoring import write_notebook
from classroom import SOLUTION

from flexreg_lab.teaching.marking.notebook import mark_notebook
from flexreg_lab.teaching.marking.scheme import load_scheme
from flexreg_lab.teaching.release import student_notebook
from flexreg_lab.teaching.sandbox.limits import MB, Limits
from flexreg_lab.teaching.sandbox.process import Sandbox

TIGHT = Limits(
    cell_seconds=1.5,
    notebook_seconds=4,
    restarts=3,
    memory_bytes=256 * MB,
    scratch_bytes=5 * MB,
    output_bytes=MB,
    answer_bytes=4 * MB,
)


@pytest.fixture(scope="session")
def solution(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / "heights.csv").write_text("10\n20\n25\n")
    (folder / "exam-answers.csv").write_text("not for students\n")
    return write_notebook(folder / "homework.ipynb", SOLUTION)


@pytest.fixture(scope="session")
def released(solution):
    return [dict(cell) for cell in student_notebook(solution).cells]


@pytest.fixture(scope="session")
def scheme(solution):
    return load_scheme(solution, seed=1)[0]


@pytest.fixture(scope="session")
def sandbox(solution):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTORS_TOKEN", "a made-up secret")
        started = Sandbox(TIGHT, [solution.parent])
    with started:
        yield started


@pytest.fixture
def mark(scheme, sandbox):
    return lambda cells: mark_notebook(cells, scheme, sandbox)
