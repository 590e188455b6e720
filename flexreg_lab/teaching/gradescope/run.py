"""Marks the one submission in a Gradescope container, and writes results.json."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from flexreg_lab.teaching.downloads.cells import Cell, read_cells
from flexreg_lab.teaching.downloads.handins import Catalogue
from flexreg_lab.teaching.downloads.uploads import Unusable, Upload, open_download
from flexreg_lab.teaching.gradescope.package import FILES, SETTINGS
from flexreg_lab.teaching.marking.notebook import mark_notebook
from flexreg_lab.teaching.marking.results import Part
from flexreg_lab.teaching.marking.scheme import Scheme
from flexreg_lab.teaching.sandbox.limits import Limits
from flexreg_lab.teaching.sandbox.process import Sandbox, SandboxError
from flexreg_lab.teaching.sandbox.selftest import check_confinement

NOBODY = 65534
HEADLINES = {"correct": "Correct.", "wrong": "Not right.", "unattempted": "Not attempted."}


def run(root: Path) -> dict[str, Any]:
    settings = json.loads((root / "source" / SETTINGS).read_bytes())
    scheme = Scheme.from_data(settings["scheme"], root / "source" / FILES)
    limits = Limits(**settings["limits"])
    try:
        with open_download(root / "submission", limits) as uploads:
            name, cells = _the_notebook(uploads, scheme)
    except (Unusable, ValueError) as problem:
        return {"score": 0, "output": str(problem), "output_format": "text"}
    with _sandbox(root, limits) as sandbox:
        result = mark_notebook(cells, scheme, sandbox, discreet=not settings["visible"])
    visibility = "visible" if settings["visible"] else "after_published"
    return {
        "output": "\n".join([f"{name} was received and run.", *result.notes]),
        "output_format": "text",
        "tests": [_test(part, visibility) for part in result.parts if part.status != "manual"],
    }


def _the_notebook(uploads: list[Upload], scheme: Scheme) -> tuple[str, list[Cell]]:
    """The student is there to put things right, so anything unclear is handed back."""
    sheet = scheme.sheet
    catalogue = Catalogue({sheet.name: {question.name for question in sheet.questions}})
    found, problems = [], []
    for upload in uploads:
        try:
            catalogue.identify(read_cells(upload))
            found.append(upload)
        except Unusable as problem:
            problems.append(f"{upload.path}: {problem}")
    if len(found) > 1:
        names = ", ".join(str(upload.path) for upload in found)
        raise ValueError(f"There are several notebooks: {names}. Submit again with just one.")
    if not found:
        raise ValueError("\n".join([f"No notebook for {sheet.name} was found.", *problems[:10]]))
    return str(found[0].path), read_cells(found[0])


def _sandbox(root: Path, limits: Limits) -> Sandbox:
    """Confine the notebook or, if the container forbids that, run it as a user with no rights."""
    private = [root / "source", root / "results"]
    sandbox = Sandbox(limits, private)
    try:
        check_confinement(sandbox)
    except SandboxError:
        sandbox.close()
        if os.geteuid() != 0:
            raise
        for folder in private:
            folder.chmod(0o700)
        return Sandbox(limits, confined=False, user=NOBODY)
    return sandbox


def _test(part: Part, visibility: str) -> dict[str, Any]:
    return {
        "name": f"{part.title}: {part.name}" if part.title else part.name,
        "score": part.marks,
        "max_score": part.points,
        "status": "passed" if part.status == "correct" else "failed",
        "output": "\n\n".join(filter(None, [HEADLINES[part.status], part.message, part.detail])),
        "output_format": "text",
        "visibility": visibility,
    }


if __name__ == "__main__":
    container = Path(sys.argv[1])
    (container / "results").mkdir(exist_ok=True)
    (container / "results/results.json").write_text(json.dumps(run(container)), encoding="utf-8")
