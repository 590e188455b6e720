"""The whole command, from a download to a folder of marks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace
from zipfile import ZipFile

import psutil
import pytest
from classroom import (
    MEDIAN,
    RIGHT,
    edit_csv,
    notebook,
    read_csv,
    worked,
    write_files,
    write_zip,
)
from typer.testing import CliRunner

from flexreg_lab.cli import app
from flexreg_lab.teaching.bundle import bundle_root
from flexreg_lab.teaching.downloads.handins import Catalogue, sort_uploads
from flexreg_lab.teaching.downloads.uploads import open_download
from flexreg_lab.teaching.marking import marker
from flexreg_lab.teaching.marking.folder import MarksFolder
from flexreg_lab.teaching.markup import replace_blocks

PEEKING = "def centre(x):\n    print(x)\n    return x"
COMMAND = [sys.executable, "-c", "from flexreg_lab.cli import app; app()", "grade"]


def grade(*arguments):
    return CliRunner().invoke(app, ["grade", *map(str, arguments)], catch_exceptions=False)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def by_student(out):
    return {row["student"]: row for row in read_csv(out / "grades.csv")}


@pytest.fixture(scope="module")
def moodle(tmp_path_factory, solution, released):
    """A mixed class, marked once."""
    folder = tmp_path_factory.mktemp("moodle")
    solved = notebook(worked(released, **RIGHT, why="It cancels."))
    half = notebook(worked(released, **RIGHT | {"centre": MEDIAN + "\nplt.plot([1, 2]);"}))
    files = {
        "Solved": {"renamed.ipynb": solved},
        "Blank": {"homework.ipynb": notebook(released)},
        "Half": {"homework.ipynb": half},
        "Twice": {"a.ipynb": half, "b.ipynb": solved, "c.ipynb": notebook(released)},
        "Looping": {"homework.ipynb": notebook(worked(released, ["while 1: pass"], **RIGHT))},
        "Corrupt": {"homework.ipynb": solved[:200]},
        "Printed": {"homework.pdf": b"%PDF-1.7"},
        "Peeking 1": {"homework.ipynb": notebook(worked(released, centre=PEEKING))},
        "Peeking 2": {"homework.ipynb": notebook(worked(released, ["1"], centre=PEEKING))},
    }
    members = {
        f"{student}_{number}_assignsubmission_file/{name}": content
        for number, (student, own) in enumerate(files.items(), 1)
        for name, content in own.items()
    }
    lines = [f"Participant {n},{student},,7" for n, student in enumerate(files, 1)]
    (folder / "export.csv").write_text(
        "\n".join(["Identifier,Full name,Grade,Maximum Grade", *lines])
    )
    arguments = [write_zip(folder / "download.zip", members), "--solutions", solution.parent]
    arguments += ["--mark-sheet", folder / "export.csv", "--cell-seconds", 1.5]
    result = grade(*arguments, "--out", folder / "marks")
    assert result.exit_code == 0, result.output
    out = folder / "marks"
    return SimpleNamespace(arguments=arguments, out=out, said=result.output, rows=by_student(out))


def test_every_submission_gets_a_row_and_a_page(moodle):
    assert {name: (row["score"], row["status"]) for name, row in moodle.rows.items()} == {
        "Solved": ("7", "marked"),
        "Blank": ("0", "marked"),
        "Half": ("3", "marked"),
        "Twice": ("7", "marked"),
        "Looping": ("7", "marked"),
        "Corrupt": ("0", "corrupt"),
        "Printed": ("0", "not a notebook"),
        "Peeking 1": ("0", "marked"),
        "Peeking 2": ("0", "marked"),
    }
    for name, row in moodle.rows.items():
        assert (row["assignment"], row["max_score"]) == ("homework", "7")
        assert name in (moodle.out / row["feedback"]).read_text()


def test_progress_and_a_summary_are_shown(moodle):
    assert "9/9" in moodle.said
    assert "9 submissions: 7 marked, 1 corrupt, 1 not a notebook." in moodle.said


def test_several_attempts_are_resolved_and_flagged(moodle):
    assert (
        moodle.rows["Twice"]["notes"]
        == "3 attempts: the best of the 3 that were run counts, b.ipynb."
    )


def test_feedback_has_reasons_and_plots_but_no_solution(moodle):
    page = (moodle.out / moodle.rows["Half"]["feedback"]).read_text()
    assert "You subtracted the median." in page
    assert page.count('src="data:image/png') == 2
    for path in (moodle.out / "feedback").iterdir():
        for secret in ("secret_working", "heights.sum()", "The model answer", "expands the sum"):
            assert secret not in path.read_text()


def test_all_students_get_the_same_inputs(moodle):
    pages = [(moodle.out / moodle.rows[f"Peeking {n}"]["feedback"]).read_text() for n in (1, 2)]
    first, second = (page.partition("smallest input")[2].partition("</pre>")[0] for page in pages)
    assert "x = [" in first and first == second


def test_the_mark_sheet_and_the_feedback_zip_are_ready_for_moodle(moodle):
    grades = [row["Grade"] for row in read_csv(moodle.out / "mark-sheet.csv")]
    assert grades == ["7", "0", "3", "7", "7", "", "", "0", "0"]
    with ZipFile(moodle.out / "moodle-feedback.zip") as archive:
        assert len(archive.namelist()) == 9
        page = archive.read("Half_3_assignsubmission_file/feedback-homework.html")
    assert page == (moodle.out / moodle.rows["Half"]["feedback"]).read_bytes()


def test_the_same_submissions_give_the_same_files_again(moodle, tmp_path):
    seed = json.loads((moodle.out / "marking.json").read_text())["seed"]
    grade(*moodle.arguments, "--out", tmp_path, "--seed", seed, "--jobs", 1)
    for name in ["grades.csv", "report.html", *(row["feedback"] for row in moodle.rows.values())]:
        assert (tmp_path / name).read_bytes() == (moodle.out / name).read_bytes()


def test_a_second_run_keeps_typed_marks_and_the_seed(moodle, tmp_path):
    out = shutil.copytree(moodle.out, tmp_path / "marks")
    edit_csv(out / "written.csv", {"Solved": {"mark": "2,5", "comment": "Nearly."}}, delimiter=";")
    edit_csv(out / "grades.csv", {"Printed": {"score": "5"}})
    assert grade(*moodle.arguments, "--out", out).exit_code == 0
    rows = by_student(out)
    assert (rows["Solved"]["total"], rows["Printed"]["total"]) == ("9.5", "5")
    assert "Nearly." in (out / rows["Solved"]["feedback"]).read_text()
    assert (
        MarksFolder(out).seed == MarksFolder(moodle.out).seed != MarksFolder(tmp_path / "new").seed
    )
    grades = {row["Full name"]: row["Grade"] for row in read_csv(out / "mark-sheet.csv")}
    assert (grades["Solved"], grades["Printed"], grades["Twice"]) == ("6.65", "3.5", "")


def test_a_chapter_solved_blank_and_half_right(tmp_path):
    name = "08-regression-splines.ipynb"
    blank = json.loads((bundle_root() / "exercises" / name).read_bytes())["cells"]
    solution = json.loads((bundle_root() / "solutions" / name).read_bytes())["cells"]
    answers = {
        index: cell | {"source": replace_blocks("".join(cell["source"]), lambda block, _: block)}
        for index, cell in enumerate(solution)
        if cell["cell_type"] == "code" and "BEGIN SOLUTION" in "".join(cell["source"])
    }
    some = dict(list(answers.items())[::2])
    files = {
        f"{student}.ipynb": notebook([given.get(index, cell) for index, cell in enumerate(blank)])
        for student, given in {"solved": answers, "blank": {}, "half": some}.items()
    }
    grade(write_files(tmp_path, files), "--out", tmp_path / "marks")
    rows = by_student(tmp_path / "marks")
    share = {
        student: float(row["score"]) / float(row["max_score"]) for student, row in rows.items()
    }
    assert 0 == share["blank"] < share["half"] < share["solved"] == 1
    assert all((tmp_path / "marks" / row["feedback"]).exists() for row in rows.values())


def test_a_fault_in_marking_one_notebook_costs_only_that_one(
    released, scheme, sandbox, tmp_path, monkeypatch
):
    folder = MarksFolder(tmp_path / "marks")
    folder.create()
    source = write_files(tmp_path / "class", {"a.ipynb": notebook(worked(released, **RIGHT))})
    with open_download(source, sandbox.limits) as uploads:
        (handin,) = sort_uploads(uploads, Catalogue({"homework": set()}))
        marking = marker.Marker({"homework": scheme}, sandbox, folder)
        with monkeypatch.context() as patch:
            patch.setattr(marker, "mark_notebook", lambda *arguments: 1 / 0)
            assert marking.row(handin).status == "failed"
        assert marking.row(handin).score == 7
        monkeypatch.setattr(marker, "mark_notebook", lambda *arguments: 1 / 0)
        assert marking.row(handin).score == 7  # stored, so it is not run again


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_no_half_written_file(
    moodle, solution, released, tmp_path, how
):
    out = shutil.copytree(moodle.out, tmp_path / "marks")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    stall = "open('started', 'w').close()\nwhile True: pass"
    source = write_files(tmp_path / "class", {"a.ipynb": notebook(worked(released, [stall]))})
    (scratch := tmp_path / "tmp").mkdir()
    command = [*COMMAND, source, "--out", out, "--solutions", solution, "--cell-seconds", "600"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        while not any("started" in files for _, _, files in os.walk(scratch)):
            assert run.poll() is None
            time.sleep(0.05)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(how)
    for _ in range(1000):
        if not any(map(is_alive, family)):
            break
        time.sleep(0.05)
    assert not any(map(is_alive, family))
    assert len(family) == 2 and list(scratch.iterdir()) == []
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path):
    def pieces():
        yield "half"
        raise KeyboardInterrupt

    folder = MarksFolder(tmp_path)
    folder.create()
    folder.write("report.html", ["whole"])
    with pytest.raises(KeyboardInterrupt):
        folder.write("report.html", pieces())
    assert (tmp_path / "report.html").read_text() == "whole"


@pytest.mark.skipif(sys.platform != "linux", reason="It stands in for a kernel without Landlock.")
def test_without_confinement_marking_is_refused_until_trust_is_given(
    solution, released, tmp_path, monkeypatch
):
    stand_in = "raise OSError('This kernel has no Landlock.')"
    monkeypatch.setenv(
        "PYTHONPATH", str(write_files(tmp_path / "lib", {"landlockpy.py": stand_in.encode()}))
    )
    trace = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    source = write_files(
        tmp_path / "class", {"a.ipynb": notebook(worked(released, [trace], **RIGHT))}
    )
    arguments = [source, "--out", tmp_path / "marks", "--solutions", solution]
    refused = grade(*arguments)
    assert refused.exit_code == 1
    assert all(text in refused.output for text in ("no Landlock", "--trust", "gradescope"))
    assert not (tmp_path / "ran").exists() and not (tmp_path / "marks").exists()
    assert "a: 7/10" in grade(*arguments, "--trust").output
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent --out marks", "There is no file or folder absent"),
        ("nothing --out marks", "There is nothing to mark"),
        ("class --out class/a.ipynb", "is a file"),
        ("class --out taken", "would be overwritten"),
        ("class --out future", "newer flexreg-lab"),
        ("class --out marks --solutions class", "has no solution notebook"),
        ("class --out marks --assignment absent", "There is no assignment “absent”"),
        ("class --out marks --mark-sheet absent.csv", "absent.csv"),
        ("class --out marks --mark-sheet taken/grades.csv", "None of the students"),
    ],
)
def test_a_mistaken_command_gets_one_clear_message(
    released, tmp_path, monkeypatch, arguments, message
):
    files = {
        "class/a.ipynb": notebook(released),
        "nothing/.DS_Store": b"",
        "taken/grades.csv": b"Identifier,Full name,Grade\nParticipant 1,A,\n",
        "future/marking.json": b'{"format": 99, "seed": 1}',
    }
    monkeypatch.chdir(write_files(tmp_path, files))
    result = grade(*arguments.split())
    assert result.exit_code == 1
    assert result.output.startswith("Error: ") and message in result.output
    assert result.output.count("\n") == 1


def test_a_mark_sheet_for_a_mix_of_assignments_needs_them_named(tmp_path):
    exercises = sorted((bundle_root() / "exercises").glob("*.ipynb"))[:2]
    files = {f"a_{n}_9{n}_work.ipynb": path.read_bytes() for n, path in enumerate(exercises, 1)}
    source = write_zip(tmp_path / "download.zip", files)
    result = grade(source, "--out", tmp_path / "marks", "--mark-sheet", tmp_path / "export.csv")
    assert f"{exercises[1].stem} (1). Say which count" in result.output
