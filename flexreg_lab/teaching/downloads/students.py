"""Works out whose each file is, from the names that Moodle, Canvas and Blackboard give files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from flexreg_lab.teaching.sandbox.limits import Limits

# Each pattern takes the earliest match, since the end of a name is the student's to choose.
MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?P<old>_$)?")
BLACKBOARD = re.compile(r"(?P<name>.+?)_attempt_(?P<order>\d{4}(?:-\d\d){5})(?:_|\.txt$)")
CANVAS = re.compile(
    r"(?P<late_anon>LATE_)?(?P<name>.+?)(?P<late>_(?:LATE|late))?_(?P<id>(?<=anon_)[^\W_]+|\d+)_"
    r"(?:(?P<order>\d+)_|(?:text|link)\.html$)"
)


@dataclass(frozen=True)
class Owner:
    student: str
    id: str = ""  # the platform's number for the student
    order: int = 0  # greater for a later attempt, where the platform records that
    late: bool = False
    moodle_folder: str = ""


def find_owners(
    paths: Sequence[PurePosixPath], notebooks: Mapping[PurePosixPath, str], *, zipped: bool
) -> list[Owner]:
    """The owner of each path. `notebooks` gives the assignment of those that are notebooks."""
    # One platform made the whole download, so a file's own name cannot pass for another's.
    named = max((read(paths) for read in (_moodle, _blackboard, _canvas)), key=len)
    if 2 * len(named) < len(paths):
        named = {}
    others = [path for path in paths if path not in named]
    named |= _by_folder(others, notebooks, zipped)
    return [named[path] for path in paths]


def _matches(
    pattern: re.Pattern[str], paths: Sequence[PurePosixPath]
) -> dict[PurePosixPath, re.Match[str]]:
    found = {path: next(filter(None, map(pattern.match, path.parts)), None) for path in paths}
    return {path: match for path, match in found.items() if match}


def _moodle(paths: Sequence[PurePosixPath]) -> dict[PurePosixPath, Owner]:
    owners = {}
    for path, match in _matches(MOODLE, paths).items():
        name, number = match["name"], match["id"]
        folder = f"{name}_{number}_assignsubmission_file{match['old'] or ''}"
        student = f"{name} {number}" if name == "Participant" else name
        owners[path] = Owner(_tidy(student), number, moodle_folder=folder)
    return owners


def _blackboard(paths: Sequence[PurePosixPath]) -> dict[PurePosixPath, Owner]:
    matches = _matches(BLACKBOARD, paths)
    # Both the assignment's title and a user name may hold underscores. The title is what is shared.
    words = {path: match["name"].split("_") for path, match in matches.items()}
    title = _shared_start([parts[:-1] for parts in words.values()])
    return {
        path: Owner(
            _tidy("_".join(words[path][title:])), order=int(match["order"].replace("-", ""))
        )
        for path, match in matches.items()
    }


def _canvas(paths: Sequence[PurePosixPath]) -> dict[PurePosixPath, Owner]:
    matches = _matches(CANVAS, paths)
    files = {(match[0], match.string) for match in matches.values()}
    if len(dict(files)) < len(files):  # Canvas numbers each file: these only look like its names
        return {}
    return {
        path: Owner(
            _tidy(f"anon {match['id']}" if match["name"] == "anon" else match["name"]),
            match["id"],
            int(match["order"] or 0),
            late=bool(match["late"] or match["late_anon"]),
        )
        for path, match in matches.items()
    }


def _by_folder(
    paths: Sequence[PurePosixPath], notebooks: Mapping[PurePosixPath, str], zipped: bool
) -> dict[PurePosixPath, Owner]:
    """Name each student after their folder or else their file, and never merge two folders."""
    skipped = _wrapper_depth(paths, zipped)
    holding = {path.parts[skipped:-1] for path in notebooks}

    def home(path: PurePosixPath) -> tuple[str, ...]:
        """The outermost folder that holds a notebook, or else the file's own."""
        folders = path.parts[skipped:-1]
        outermost = (folders[:n] for n in range(1, len(folders)) if folders[:n] in holding)
        return next(outermost, folders) or path.parts[-1:]

    homes = {path: home(path) for path in paths}
    working = {homes[path] for path in paths if path in notebooks}
    beneath = Counter(folders[0] for folders in working)
    sharing = Counter(folders[-1] for folders in set(homes.values()))
    copies = Counter((path.parent, name) for path, name in notebooks.items() if name)
    classes = {folder for (folder, _), count in copies.items() if count > Limits.attempts}
    owners = {}
    for path, folders in homes.items():
        stem = PurePosixPath(re.sub(r"(?i)\.ipynb.*", ".ipynb", path.name)).stem
        whole = folders in working or len(folders) == 1 or folders[0].lower().endswith(".zip")
        if len(path.parts) == skipped + 1:
            name = stem
        elif path.parent in classes:  # too many copies for one student
            name = stem if len(working) == 1 else "/".join([*folders, stem])
        elif beneath[folders[0]] == 1 and whole:
            name = folders[0]
        else:
            name = folders[-1] if sharing[folders[-1]] == 1 else "/".join(folders)
        owners[path] = Owner(_tidy(re.sub(r"(?i)\.zip(?=/|$)", "", name)))
    return owners


def _wrapper_depth(paths: Sequence[PurePosixPath], zipped: bool) -> int:
    """How many folders enclose the whole class, as one does when a folder has been zipped."""
    shared = _shared_start([path.parts[:-1] for path in paths])
    if len(paths) < 2:
        return 0
    if zipped:
        return shared
    in_subfolders = all(len(path.parts) > shared + 1 for path in paths)
    return shared if in_subfolders else max(shared - 1, 0)


def _shared_start(sequences: Sequence[Sequence[str]]) -> int:
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def _tidy(name: str) -> str:
    """One spelling of each accent, and no control characters."""
    name = unicodedata.normalize("NFC", name)
    return "".join(c if unicodedata.category(c) not in ("Cc", "Cs") else " " for c in name).strip()
