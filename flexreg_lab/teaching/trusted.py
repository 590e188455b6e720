"""Runs an instructor's own cells in a fresh process. Nothing here confines them."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flexreg_lab.questions import Assignment, QuestionError, attempt


def run_cells(
    cells: Sequence[Any], folder: Path, *, seed: int = 0, tasks: Sequence[Any] = ()
) -> dict[str, Any]:
    """Run a notebook's code from top to bottom in `folder`, and stop at the first error.

    The report holds `declared`, a (cell index, question) pair for each question that the cells
    declare, and `attempts`, the result of each of `tasks` at the end.
    """
    sources = [cell.source if cell.cell_type == "code" else "" for cell in cells]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "report.json")
        finished = subprocess.run(
            [sys.executable, "-P", "-m", __name__, path],
            input=json.dumps({"sources": sources, "seed": seed, "tasks": tasks}).encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": scratch, "PYTHONUTF8": "1"},
        )
        if not path.exists():
            last_words = finished.stderr.decode(errors="replace")[-1000:]
            raise QuestionError(f"Python stopped before the last cell. {last_words}")
        report = json.loads(path.read_text(encoding="utf-8"))
    if "error" in report:
        raise QuestionError(report["error"])
    return report


def _run(sources: list[str], seed: int, tasks: list[Any]) -> dict[str, Any]:
    from IPython.core.interactiveshell import InteractiveShell

    class Shell(InteractiveShell):
        def enable_gui(self, gui: Any = None) -> None:
            """`%matplotlib inline` calls this, and there is no window to serve."""

    shell = Shell.instance()
    sys.path.insert(0, "")  # as in a kernel, modules beside the notebook can be imported
    assignment = None
    declared: dict[str, tuple[int, Any]] = {}
    for index, source in enumerate(sources):
        result = shell.run_cell(source)
        if error := result.error_before_exec or result.error_in_exec:
            kind = "" if isinstance(error, QuestionError) else f"{type(error).__name__}: "
            return {"error": f"Cell {index + 1}: {kind}{error}"}
        if assignment is None:
            found = (value for value in shell.user_ns.values() if isinstance(value, Assignment))
            if (assignment := next(found, None)) is None:
                continue
            if assignment.questions:
                return {"error": f"Cell {index + 1}: give `Assignment(...)` a cell of its own."}
            assignment.seed = seed
        for name, question in assignment.questions.items():
            if declared.setdefault(name, (index, question))[1] is not question:
                return {"error": f"Cell {index + 1}: `{name}` is declared a second time."}
    return {
        "declared": [(index, question.to_data()) for index, question in declared.values()],
        "attempts": [attempt(task, shell.user_ns) for task in tasks],
    }


if __name__ == "__main__":
    outcome = _run(**json.load(sys.stdin))
    Path(sys.argv[1]).write_text(json.dumps(outcome, default=float), encoding="utf-8")
