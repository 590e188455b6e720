"""Marks a simulated Moodle download of mixed submissions, at two class sizes.

    python benchmarks/marking.py [--students 30 300] [--keep DIR]

It fails if a submission is lost or gets the wrong mark or status, and reports the peak memory.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
from marking_class import Chapter, code_cell

TROUBLE = {
    3: "while True: pass",
    7: "hoard = []\nwhile True: hoard.append(np.ones(10**7))",
    11: "import os; os._exit(1)",
    13: "for _ in range(10**6): print('flood')",
    17: "def broken(:",
    19: "%pip install seaborn\nname = input()",
}
UNUSABLE = {
    5: ("work.pdf", b"%PDF-1.7", "not a notebook"),
    15: ("work.ipynb", b'{"cells": [{"cell_', "corrupt"),
    25: ("work.ipynb", b"", "empty"),
}
CYCLE = 30


def write_download(path: Path, chapter: Chapter, size: int) -> dict[str, tuple[str, float]]:
    """Write the zip, and return the status and score that each student should get."""
    expected = {}
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for number in range(1, size + 1):
            name, student = f"Student {number:03}", chapter.student(number)
            folder = f"{name}_{number}_assignsubmission_file"
            if number % CYCLE in UNUSABLE:
                file, content, status = UNUSABLE[number % CYCLE]
                archive.writestr(f"{folder}/{file}", content)
                expected[name] = status, 0.0
                continue
            if number % CYCLE in TROUBLE:
                student.cells.insert(12, code_cell(TROUBLE[number % CYCLE]))
            archive.writestr(f"{folder}/work.ipynb", student.saved())
            expected[name] = "marked", student.score
    return expected


def mark(download: Path, out: Path) -> tuple[float, float, float]:
    """Seconds, and the peak MB of the marker and of the process that the notebooks fork from."""
    command = [sys.executable, "-c", "from flexreg_lab.cli import app; app()", "grade", download]
    start, marker, nursery = time.perf_counter(), 0, 0
    run = psutil.Popen([*command, "--out", out, "--cell-seconds", "5"], stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            marker = max(marker, run.memory_info().rss)
            for child in run.children():
                if any(word.endswith(".nursery") for word in child.cmdline()):
                    nursery = max(nursery, child.memory_info().rss)
        time.sleep(0.05)
    if run.returncode:
        sys.exit("flexreg grade failed.")
    return time.perf_counter() - start, marker / 2**20, nursery / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--keep", type=Path, help="a new folder for the downloads and the marks")
    options = parser.parse_args()
    chapter = Chapter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for size in options.students:
            download, out = folder / f"class-{size}.zip", folder / f"marks-{size}"
            expected = write_download(download, chapter, size)
            seconds, marker, nursery = mark(download, out)
            with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file))
            got = {row["student"]: (row["status"], float(row["score"])) for row in rows}
            wrong = [name for name in expected if got.get(name) != expected[name]]
            pages = sum((out / row["feedback"]).exists() for row in rows)
            print(
                f"{size} submissions: {len(rows)} rows, {pages} pages, {len(wrong)} lost or "
                f"mismarked; {dict(Counter(row['status'] for row in rows))}\n"
                f"  {seconds:.1f} s; peak memory {marker:.0f} MB in the marker, {nursery:.0f} MB "
                "in the preloaded shell"
            )
            if wrong or pages != size:
                sys.exit(f"Lost or mismarked: {wrong}")


if __name__ == "__main__":
    main()
