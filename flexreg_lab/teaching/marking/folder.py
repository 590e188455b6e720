"""The folder of marks. Every file in it appears whole or not at all."""

import json
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from flexreg_lab.teaching.marking.results import Result
from flexreg_lab.teaching.marks.ledger import GRADES, WRITTEN
from flexreg_lab.teaching.marks.rows import Mark, Row

FORMAT = 1
STATE, REPORT, ANSWERS = "marking.json", "report.html", "written.html"
FILLED, MOODLE_FEEDBACK = "mark-sheet.csv", "moodle-feedback.zip"
OURS = (STATE, REPORT, ANSWERS, GRADES, WRITTEN, FILLED, MOODLE_FEEDBACK, "feedback")


class MarksFolder:
    """Holds the private seed and each notebook's result, so a second run repeats no work."""

    def __init__(self, path: Path, seed: int | None = None) -> None:
        self.path = path
        self._results, self._drafts = path / ".marking/results", path / ".marking/drafts"
        self._state: dict[str, Any] = {"format": FORMAT, "seed": secrets.randbits(48)}
        if path.is_file():
            raise ValueError(f"{path} is a file. The marks need a folder.")
        if (path / STATE).exists():
            self._state = _read_state(path / STATE)
        elif taken := [name for name in OURS if (path / name).exists()]:
            raise ValueError(
                f"{path / taken[0]} would be overwritten, and there is no {STATE} to show that it "
                "came from an earlier run. Choose another folder with --out."
            )
        if seed is not None:
            self._state["seed"] = seed
        self.seed: int = self._state["seed"]
        self.filled: dict[str, str] = self._state.get("filled", {})
        # Any of our earlier marks may have been uploaded, and come back in a new export.
        self.ever_filled: dict[str, list[str]] = self._state.setdefault("ever_filled", {})

    def create(self) -> None:
        self._results.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self._drafts, ignore_errors=True)
        self._drafts.mkdir()
        self.write(STATE, [json.dumps(self._state)])
        (self.path / "feedback").mkdir(exist_ok=True)

    @contextmanager
    def writing(self, name: str | Path) -> Iterator[IO[bytes]]:
        draft = Path(tempfile.mkdtemp(dir=self._drafts), "draft")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(self.path / name)
        finally:
            shutil.rmtree(draft.parent)

    def write(self, name: str | Path, pieces: Iterable[str]) -> None:
        with self.writing(name) as file:
            file.writelines(piece.encode(errors="replace") for piece in pieces)

    def has_result(self, name: str) -> bool:
        return bool(name) and (self._results / name).exists()

    def load_result(self, name: str) -> Result:
        return Result.from_json((self._results / name).read_bytes())

    def save_result(self, name: str, result: Result) -> None:
        self.write((self._results / name).absolute(), [result.to_json()])

    def earlier_rows(self) -> list[Row]:
        return [
            Row(**row | {"marks": [Mark(**mark) for mark in row["marks"]]})
            for row in self._state.get("rows", [])
        ]

    def save_rows(self, rows: Sequence[Row]) -> None:
        self._state["rows"] = list(map(asdict, rows))
        self.write(STATE, [json.dumps(self._state)])

    def save_filled(self, values: dict[str, str]) -> None:
        self._state["filled"] = values
        for id, mark in values.items():
            self.ever_filled[id] = sorted({*self.ever_filled.get(id, []), mark})
        self.write(STATE, [json.dumps(self._state)])

    def tidy(self, earlier: Sequence[Row], rows: Sequence[Row]) -> None:
        """Remove the pages of rows that have gone."""
        for page in {row.feedback for row in earlier} - {row.feedback for row in rows}:
            (self.path / page).unlink(missing_ok=True)


def _read_state(path: Path) -> dict[str, Any]:
    try:
        state = json.loads(path.read_bytes())
        newer, _ = state["format"] > FORMAT, state["seed"]
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"{path} is damaged. Restore it, or choose another --out.") from None
    if newer:
        raise ValueError(f"{path} was made by a newer flexreg-lab. Upgrade to open it.")
    return state
