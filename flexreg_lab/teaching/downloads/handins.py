"""Sorts a download into hand-ins: what one student gave for one assignment."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from flexreg_lab.questions import assignment_name
from flexreg_lab.teaching.downloads.cells import Cell, read_cells
from flexreg_lab.teaching.downloads.students import BLACKBOARD, Owner, find_owners
from flexreg_lab.teaching.downloads.uploads import Unusable, Upload, is_notebook
from flexreg_lab.teaching.solutions import OPENING

DECLARED = re.compile(r"""\.(?:build|use|predict|explain)\(\s*["'](\w+)["']""")
# When a student has no notebook to mark, the status is that of the file most like one.
LIKENESS = ("unknown assignment", "too large", "corrupt", "empty", "not a notebook")


@dataclass
class Handin:
    owner: Owner
    assignment: str  # empty if nothing could be marked
    candidates: list[Upload]  # the latest attempt; more than one if the order is not recorded
    attempts: int = 0
    status: str = "marked"
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _File:
    upload: Upload
    owner: Owner
    found: str | Unusable  # its assignment, or why it has none


class Catalogue:
    """Tells which assignment a notebook is, without running it or any solution."""

    def __init__(self, questions: Mapping[str, set[str]]) -> None:
        self._questions = questions

    @classmethod
    def of(cls, solutions: Mapping[str, Path]) -> Self:
        questions = {}
        for name, path in solutions.items():
            cells = read_cells(Upload(PurePosixPath(path.name), path.read_bytes))
            questions[name] = set(DECLARED.findall(_code(cells)))
        return cls(questions)

    def identify(self, cells: Sequence[Cell]) -> str:
        code = _code(cells)
        opening = OPENING.search(code)
        if claimed := assignment_name(code) or (opening and opening[1]):
            if claimed not in self._questions:
                reason = f"It is for “{claimed}”, which is not among the solutions being used."
                raise Unusable("unknown assignment", reason)
            return claimed
        # The first cell is gone: go by the questions that it checks or answers.
        names = set(re.findall(r"""(?m)(?:^def |^(?=\w+ *=)|check\(["'])(\w+)""", code))
        shared = {name: len(names & questions) for name, questions in self._questions.items()}
        best = [name for name, count in shared.items() if count == max(shared.values()) > 0]
        if len(best) != 1:
            raise Unusable("unknown assignment", "Nothing in it says which assignment it is.")
        return best[0]


def sort_uploads(uploads: Sequence[Upload], catalogue: Catalogue) -> list[Handin]:
    """One hand-in for each student and assignment, and one for a student with nothing to mark."""
    found = [_identify(upload, catalogue) for upload in uploads]
    paths = [upload.path for upload in uploads]
    notebooks = {
        path: outcome if isinstance(outcome, str) else ""
        for path, outcome in zip(paths, found, strict=True)
        if is_notebook(path)
    }
    students = defaultdict(list)
    owners = find_owners(paths, notebooks, zipped=any(upload.zipped for upload in uploads))
    for upload, owner, outcome in zip(uploads, owners, found, strict=True):
        students[owner.student, owner.id].append(_File(upload, owner, outcome))
    return [handin for files in students.values() for handin in _handins(files)]


def _identify(upload: Upload, catalogue: Catalogue) -> str | Unusable:
    try:
        return catalogue.identify(read_cells(upload))
    except Unusable as problem:
        return Unusable(problem.status, str(problem))  # without the frames that hold the file


def _handins(files: list[_File]) -> list[Handin]:
    files = [file for file in files if not _is_receipt(file.upload)] or files
    unusable = [(file, file.found) for file in files if isinstance(file.found, Unusable)]
    unusable.sort(key=lambda pair: LIKENESS.index(pair[1].status))
    notes = [f"{file.upload.path.name} was not marked. {why}" for file, why in unusable[:3]]
    if len(unusable) > 3:
        notes.append(f"Nor were {len(unusable) - 3} other files.")

    handins = []
    for assignment in sorted({file.found for file in files if isinstance(file.found, str)}):
        attempts = [file for file in files if file.found == assignment]
        last = max(attempts, key=lambda file: file.owner.order).owner
        latest = [file.upload for file in attempts if file.owner.order == last.order]
        handins.append(Handin(last, assignment, latest, len(attempts), notes=list(notes)))
    if not handins:
        file, problem = unusable[0]
        handins.append(Handin(file.owner, "", [file.upload], status=problem.status, notes=notes))
    return handins


def _is_receipt(upload: Upload) -> bool:
    return bool(BLACKBOARD.fullmatch(upload.path.name))


def _code(cells: Sequence[Cell]) -> str:
    return "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
