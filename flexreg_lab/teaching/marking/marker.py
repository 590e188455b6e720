"""Turns hand-ins into rows of marks, several at a time."""

import json
import os
import site
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from flexreg_lab.questions import QuestionError
from flexreg_lab.teaching.bundle import PACKAGE
from flexreg_lab.teaching.downloads.cells import Cell, read_cells
from flexreg_lab.teaching.downloads.handins import Handin
from flexreg_lab.teaching.downloads.uploads import Upload
from flexreg_lab.teaching.marking.folder import MarksFolder
from flexreg_lab.teaching.marking.notebook import mark_notebook
from flexreg_lab.teaching.marking.results import Part, Result
from flexreg_lab.teaching.marking.scheme import Scheme
from flexreg_lab.teaching.marks.rows import Mark, Row, digest
from flexreg_lab.teaching.sandbox.limits import Limits
from flexreg_lab.teaching.sandbox.process import Sandbox, SandboxError

EXCERPT = 200


class Marker:
    def __init__(
        self, schemes: Mapping[str, Scheme], sandbox: Sandbox, folder: MarksFolder
    ) -> None:
        self.schemes, self.sandbox, self.folder = schemes, sandbox, folder
        setting = [_installation(), repr(sandbox.limits), sandbox.confined]
        self._stamps = {
            name: digest(json.dumps([setting, scheme.to_data(), _data_files(scheme)]), 32)
            for name, scheme in schemes.items()
        }

    def row(self, handin: Handin) -> Row:
        """Every hand-in gets a row, whatever happens to it."""
        owner = handin.owner
        # With one assignment in the class, an unusable file can only have been meant for that.
        assignment = handin.assignment or (
            next(iter(self.schemes)) if len(self.schemes) == 1 else ""
        )
        notes = ["Late."] * owner.late + handin.notes
        file = str(handin.candidates[0].path)
        row = Row(owner.student, owner.id, assignment, handin.status, file, notes, [])
        row.moodle_folder = owner.moodle_folder
        if handin.assignment:
            try:
                self._mark(handin, row)
                return row
            except SandboxError:
                raise
            except Exception as error:  # one strange notebook must not cost the class its marks
                row.status = "failed"
                row.notes.append(f"Marking failed: {type(error).__name__}: {error}"[:300])
        for question in self.schemes[assignment].sheet.questions if assignment else ():
            status = "unattempted" if question.automatic else "manual"
            row.marks.append(_brief(Part(question.name, question.title, question.points, status)))
        return row

    def _mark(self, handin: Handin, row: Row) -> None:
        tried = handin.candidates[-self.sandbox.limits.attempts :]
        results = [(*self._result(upload, handin.assignment), upload) for upload in reversed(tried)]
        row.result, result, upload = max(results, key=lambda found: _merit(found[1]))
        row.file, row.marks = str(upload.path), list(map(_brief, result.parts))
        if handin.attempts > 1:
            rule = (
                "the latest" if len(tried) == 1 else f"the best of the {len(tried)} that were run"
            )
            row.notes.append(f"{handin.attempts} attempts: {rule} counts, {upload.path.name}.")
        row.notes += result.notes

    def _result(self, upload: Upload, assignment: str) -> tuple[str, Result]:
        cells = read_cells(upload)
        name = digest(self._stamps[assignment] + json.dumps(cells), 32)
        if self.folder.has_result(name):
            return name, self.folder.load_result(name)
        result = mark_notebook(cells, self.schemes[assignment], self.sandbox)
        self.folder.save_result(name, result)
        return name, result


def rehearse(scheme: Scheme, worked: Sequence[Cell], sandbox: Sandbox) -> None:
    """Mark the solution as if a student had handed it in. If it loses marks, so would everyone."""
    result = mark_notebook(worked, scheme, sandbox)
    if failed := [part for part in result.parts if part.status in ("wrong", "unattempted")]:
        errors = [text for work in result.work for kind, text in work.outputs if kind == "error"]
        reasons = "\n".join([*errors[:1], *result.notes[:1]] or [failed[0].message])
        raise QuestionError(
            f"The solution of “{scheme.sheet.name}” does not earn the marks for `{failed[0].name}` "
            f"when it is run as a submission is, so no student could.\n{reasons.strip()}\n"
            "A submission has no network, a time limit, and only those files beside the solution "
            "that the students' copy names. Random answers need a fixed seed."
        )


def default_jobs(limits: Limits) -> int:
    """One notebook for each processor, as far as the memory allows each its limit."""
    return max(
        1, min(os.cpu_count() or 1, psutil.virtual_memory().total // limits.memory_bytes - 1)
    )


def _merit(result: Result) -> tuple[float, int]:
    return result.score, sum(bool(part.written) for part in result.parts)


def _brief(part: Part) -> Mark:
    if part.status != "manual":
        return Mark(part.name, part.title, part.points, part.status, part.marks, part.mistake)
    excerpt = " ".join(part.written[: 2 * EXCERPT].split())[:EXCERPT]
    version = f"v{digest(part.written)}"
    return Mark(part.name, part.title, part.points, "manual", None, None, excerpt, version)


def _installation() -> list[float]:
    """Changes when this package is edited or any package is installed, so no result goes stale."""
    folders = map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    files = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.csv"), *filter(Path.exists, folders)]
    return sorted(path.stat().st_mtime for path in files)


def _data_files(scheme: Scheme) -> list[float]:
    return [(scheme.folder / name).stat().st_mtime for name in scheme.files]
