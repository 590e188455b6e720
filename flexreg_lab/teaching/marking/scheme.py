"""All that marking needs of one solution notebook. None of it is solution code."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from flexreg_lab.questions import Sheet
from flexreg_lab.teaching.downloads.cells import Cell
from flexreg_lab.teaching.markup import solution_blocks, without_blocks
from flexreg_lab.teaching.solutions import load_solution

FILE_NAME = re.compile(r"""["'`(]([^"'`()\n]+\.\w+)["'`)]""")
IMPORTED = re.compile(r"^\s*(?:from|import) (\w+)", re.MULTILINE)
DATA_FOLDER = "data"


@dataclass(frozen=True)
class Scheme:
    sheet: Sheet
    setup: list[str]  # the code cells that students were given whole
    preamble: list[str]  # those of them that come before the first answer
    folder: Path
    files: list[str]  # in `folder`; copied to where each notebook runs
    handout: str = ""  # the text that students were given, to tell their own words from it

    def to_data(self) -> dict[str, Any]:
        sheet = self.sheet.to_data()
        return {"sheet": sheet, "setup": self.setup, "preamble": self.preamble, "files": self.files}

    @classmethod
    def from_data(cls, data: dict[str, Any], folder: Path) -> Self:
        sheet = Sheet.from_data(data["sheet"])
        return cls(sheet, data["setup"], data["preamble"], folder, data["files"])


def load_scheme(path: Path, seed: int) -> tuple[Scheme, list[Cell]]:
    """Run a solution on inputs from `seed`. Also return it as a student would hand it in."""
    solution = load_solution(path, seed)
    setup: list[str] = []
    preamble: list[str] = []
    public: list[str] = []
    worked: list[Cell] = []
    answered = False
    for index, cell in enumerate(solution.cells):
        source = cell.source.strip()
        if names := [name for name, at in solution.declared_in.items() if at == index]:
            source = f"tutor.check(*{names})"
        elif index == solution.opening:
            continue
        else:
            public.append(without_blocks(source))
            if cell.cell_type != "code":
                continue
            if solution_blocks(source):
                answered = True
            else:
                setup.append(source)
                preamble += [] if answered else [source]
        worked.append({"cell_type": "code", "source": source})
    handout = "\n".join(public)
    files = _shared_files(path.parent, handout)
    return Scheme(solution.sheet, setup, preamble, path.parent, files, handout), worked


def _shared_files(folder: Path, public: str) -> list[str]:
    """The files beside a solution that the students' copy names: they must have been given them."""
    names: Iterable[str] = [
        *FILE_NAME.findall(public),
        *(f"{DATA_FOLDER}/{name}" for name in FILE_NAME.findall(public)),
        *(f"{module}.py" for module in IMPORTED.findall(public)),
    ]
    inside = {os.path.normpath(name) for name in names if not name.startswith("/")}
    return sorted(
        name
        for name in inside
        if not name.startswith("..")
        and not name.lower().endswith(".ipynb")
        and os.path.isfile(folder / name)  # noqa: PTH113 - Path.is_file raises on a long name
    )
