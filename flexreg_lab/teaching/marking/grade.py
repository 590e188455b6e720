"""Marks a class: from a download to marks, feedback and reports."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from flexreg_lab.teaching.bundle import bundle_root
from flexreg_lab.teaching.downloads.handins import Catalogue, Handin, sort_uploads
from flexreg_lab.teaching.downloads.uploads import open_download
from flexreg_lab.teaching.marking.folder import OURS, MarksFolder
from flexreg_lab.teaching.marking.marker import Marker, default_jobs, rehearse
from flexreg_lab.teaching.marking.publish import fill_mark_sheet, publish
from flexreg_lab.teaching.marking.scheme import Scheme, load_scheme
from flexreg_lab.teaching.marks.ledger import Ledger
from flexreg_lab.teaching.marks.mark_sheet import MarkSheet
from flexreg_lab.teaching.marks.rows import Row
from flexreg_lab.teaching.sandbox.limits import Limits
from flexreg_lab.teaching.sandbox.process import Sandbox
from flexreg_lab.teaching.sandbox.selftest import check_confinement
from flexreg_lab.teaching.solutions import find_solutions

Progress = Callable[[Iterable, int], Iterable]
DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Graded:
    rows: list[Row]
    remarks: list[str]  # on the platform's mark sheet


def grade(
    submissions: Path,
    out: Path,
    *,
    solutions: Path | None = None,
    assignments: Sequence[str] = (),
    mark_sheet: Path | None = None,
    column: str | None = None,
    seed: int | None = None,
    trust: bool = False,
    limits: Limits = DEFAULT_LIMITS,
    jobs: int | None = None,
    progress: Progress = lambda finished, total: finished,
) -> Graded:
    """Mark a notebook, a folder or a zip against `solutions` (by default, the book's).

    Whatever can be refused is refused before the first notebook runs.
    """
    solutions = solutions or bundle_root() / "solutions"
    known = _chosen(find_solutions(solutions), assignments)
    folder = MarksFolder(out, seed)
    Ledger(out)
    skip = [*(out / name for name in OURS), *filter(None, [mark_sheet])]
    if submissions.resolve() in solutions.resolve().parents:
        skip.append(solutions)
    if submissions.resolve() in out.resolve().parents:
        skip.append(out)
    with open_download(submissions, limits, skip) as uploads:
        handins = sort_uploads(uploads, Catalogue.of(known))
        if not handins:
            raise ValueError(f"There is nothing to mark in {submissions}.")
        found = Counter(handin.assignment for handin in handins if handin.assignment)
        if mark_sheet:
            _check_mark_sheet(mark_sheet, column, handins, found, named=bool(assignments))
        used = {name: known[name] for name in assignments or found} or (
            known if len(known) == 1 else {}
        )
        hidden = [submissions, out, *_private(solutions, known.values())]
        with (
            ThreadPoolExecutor(jobs or default_jobs(limits)) as pool,
            Sandbox(limits, hidden, confined=not trust, preload=_slow_imports(used)) as sandbox,
        ):
            try:
                schemes, rows = _mark_all(handins, used, folder, sandbox, pool, progress)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
    rows = publish(rows, schemes, folder)
    if not mark_sheet:
        return Graded(rows, [])
    counted = [row for row in rows if row.assignment in (*schemes, "")]
    return Graded(rows, fill_mark_sheet(mark_sheet, column, counted, folder))


def _mark_all(
    handins: Sequence[Handin],
    solutions: Mapping[str, Path],
    folder: MarksFolder,
    sandbox: Sandbox,
    pool: ThreadPoolExecutor,
    progress: Progress,
) -> tuple[dict[str, Scheme], list[Row]]:
    loaded = list(pool.map(partial(load_scheme, seed=folder.seed), solutions.values()))
    if sandbox.confined:
        check_confinement(sandbox)
    list(pool.map(lambda pair: rehearse(pair[0], pair[1], sandbox), loaded))
    folder.create()
    schemes = {scheme.sheet.name: scheme for scheme, _ in loaded}
    marker = Marker(schemes, sandbox, folder)
    running = [pool.submit(marker.row, handin) for handin in handins]
    return schemes, [row.result() for row in progress(as_completed(running), len(running))]


def _chosen(known: dict[str, Path], names: Sequence[str]) -> dict[str, Path]:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"There is no assignment “{unknown[0]}”. There are: {', '.join(known)}.")
    return {name: known[name] for name in names or known}


def _check_mark_sheet(
    path: Path, column: str | None, handins: Sequence[Handin], found: Counter[str], *, named: bool
) -> None:
    if len(found) > 1 and not named:
        counts = ", ".join(f"{name} ({count})" for name, count in found.most_common())
        raise ValueError(
            f"The download holds notebooks for {counts}. Say which count towards the mark sheet "
            "with --assignment, once for each."
        )
    MarkSheet(path, column, found).check_students([handin.owner.id for handin in handins])


def _private(solutions: Path, notebooks: Iterable[Path]) -> list[Path]:
    """The solutions, Jupyter's copies of them, and the book's own wherever they are installed."""
    copies = solutions.parent / ".ipynb_checkpoints"
    return [solutions, copies, *notebooks, bundle_root() / "solutions"]


def _slow_imports(solutions: Mapping[str, Path]) -> list[str]:
    needed = any(b"statsmodels" in path.read_bytes() for path in solutions.values())
    return ["statsmodels.api", "statsmodels.formula.api"] if needed else []
