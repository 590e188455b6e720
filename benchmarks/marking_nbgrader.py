"""Times `flexreg grade` beside nbgrader on the same simulated notebooks, with feedback.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install nbgrader -e .
    python benchmarks/marking_nbgrader.py /tmp/peer/bin/nbgrader

nbgrader's test cells make the same comparisons as ours, and draw nothing. It is timed on
`autograde` and `generate_feedback`; setting up its course is not counted. It marks one notebook at
a time, so ours is timed that way as well as with its default of one for each processor.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from marking_class import CHAPTER, Chapter, Student

from flexreg_lab.questions import checked_questions

TEST = """\
from flexreg_lab.questions import attempt, judge
question = tutor._questions["{name}"]
assert judge(question, attempt(question.task, globals())).marks"""


def for_nbgrader(student: Student, chapter: Chapter) -> bytes:
    """The same notebook, with a test cell in place of each self-check."""
    points = {q.name: q.points for q in chapter.solution.sheet.questions if q.automatic}
    cells = []
    for cell in student.cells[:-1]:
        names = checked_questions(cell["source"]) if cell["cell_type"] == "code" else []
        cells += [] if names else [cell]
        for name in filter(points.__contains__, names):
            test = {"grade": True, "grade_id": name, "points": points[name], "locked": True}
            metadata = {"nbgrader": test | {"solution": False, "task": False, "schema_version": 3}}
            cells.append(cell | {"source": TEST.format(name=name), "metadata": metadata})
    return Student(cells, student.score).saved()


def timed(folder: Path, *commands: list) -> float:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    environment["PATH"] = f"{Path(commands[0][0]).parent}{os.pathsep}{environment['PATH']}"
    start = time.perf_counter()
    for command in commands:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
    return time.perf_counter() - start


def scores(path: Path, student: str) -> dict[str, float]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[student]: float(row["score"]) for row in csv.DictReader(file)}


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nbgrader", type=Path, help="the nbgrader command")
    parser.add_argument("--students", type=int, default=20)
    options = parser.parse_args()
    nbgrader, chapter = options.nbgrader.absolute(), Chapter()
    students = {f"s{n:02}": chapter.student(n) for n in range(options.students)}
    deserved = {name: student.score for name, student in students.items()}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, student in students.items():
            write(folder / f"class/{name}.ipynb", student.saved())
            write(folder / f"submitted/{name}/{CHAPTER}/work.ipynb", for_nbgrader(student, chapter))
        source = for_nbgrader(Student(chapter.blank, 0), chapter)
        write(folder / f"source/{CHAPTER}/work.ipynb", source)
        timed(folder, [nbgrader, "generate_assignment", CHAPTER])
        theirs = timed(
            folder, [nbgrader, "autograde", CHAPTER], [nbgrader, "generate_feedback", CHAPTER]
        )
        timed(folder, [nbgrader, "export"])
        agree = scores(folder / "grades.csv", "student_id") == deserved
        print(f"nbgrader: {theirs:.1f} s; marks as deserved: {agree}")

        grade = [sys.executable, "-c", "from flexreg_lab.cli import app; app()", "grade", "class"]
        for name, jobs in {"default": [], "one at a time": ["--jobs", "1"]}.items():
            ours = timed(folder, [*grade, "--out", name, *jobs])
            agree = scores(folder / name / "grades.csv", "student") == deserved
            print(
                f"flexreg, {name}: {ours:.1f} s, {theirs / ours:.1f} times as fast; "
                f"marks as deserved: {agree}"
            )


if __name__ == "__main__":
    main()
