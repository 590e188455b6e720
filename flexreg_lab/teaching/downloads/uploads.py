"""Lists the files in a download. Archives are read in memory and never unpacked, so no member
can land outside a folder, whatever its name.
"""

import io
import os
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from flexreg_lab.teaching.sandbox.limits import MB, Limits

CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error)


class Unusable(Exception):
    """A file that cannot be marked. `status` goes in the marks, and the message says why."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Upload:
    """One file, which is not held in memory. `read` raises `Unusable`."""

    path: PurePosixPath  # within the download; an archive inside it counts as a folder
    read: Callable[[], bytes]
    zipped: bool = False  # the download as a whole is an archive


@contextmanager
def open_download(
    source: Path, limits: Limits, skip: Collection[Path] = ()
) -> Iterator[list[Upload]]:
    """The files of a folder or a zip, or a single file, other than those under `skip`."""
    if not source.exists():
        raise ValueError(f"There is no file or folder {source}.")
    source, skipped = source.resolve(), {path.resolve() for path in skip}
    match _visible(source, skipped) if source.is_dir() else []:
        case [only] if only.suffix.lower() == ".zip" and not only.is_symlink():
            source = only
    with ExitStack() as stack:
        if source.is_dir():
            uploads = list(_in_folder(source, limits, skipped))
        elif source.suffix.lower() == ".zip":
            try:
                archive = stack.enter_context(_open_zip(source))
                members = _members(archive, limits.archive_bytes, limits)
            except Unusable as problem:
                raise ValueError(f"{source}: {problem}") from None
            uploads = [
                replace(upload, zipped=True)
                for path, member in members
                for upload in _looking_inside(path, partial(_open_member, archive, member), limits)
            ]
        else:
            uploads = _looking_inside(
                PurePosixPath(source.name), partial(io.FileIO, source), limits
            )
        yield sorted(uploads, key=lambda upload: upload.path)


def _visible(folder: Path, skip: set[Path]) -> list[Path]:
    return [path for path in folder.iterdir() if not _is_clutter(path.name) and path not in skip]


def _in_folder(root: Path, limits: Limits, skip: set[Path]) -> Iterator[Upload]:
    folders, count = [root], 0
    while folders:
        folder = folders.pop()
        visible = _visible(folder, skip)
        if (count := count + len(visible)) > limits.archive_members:
            raise ValueError(f"{root} holds more than {limits.archive_members:,} files.")
        if not visible and folder != root:
            nothing = PurePosixPath(_text(folder.relative_to(root)), "(no file)")
            yield _refused(nothing, Unusable("empty", "The folder is empty."))
        for path in visible:
            name = PurePosixPath(_text(path.relative_to(root)))
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                # A link could point at the solution, or at someone else's work.
                yield _refused(name, Unusable("not a notebook", "It is a link, not a file."))
            elif path.is_file():
                yield from _looking_inside(name, partial(io.FileIO, path), limits)
            elif os.access(path, os.R_OK | os.X_OK):
                folders.append(path)
            else:
                yield _refused(name, Unusable("corrupt", "The folder cannot be opened."))


def _looking_inside(
    path: PurePosixPath, opener: Callable[[], IO[bytes]], limits: Limits
) -> list[Upload]:
    """The file itself or, if a student zipped their work, the files in it."""
    if path.suffix.lower() != ".zip":
        return [Upload(path, partial(_read, opener, limits.notebook_bytes))]

    def archive() -> ZipFile:
        return _open_zip(io.BytesIO(_read(opener, limits.student_archive_bytes)))

    def read(member: ZipInfo) -> bytes:
        return _read(partial(_open_member, archive(), member), limits.notebook_bytes)

    try:
        members = _members(archive(), limits.student_archive_bytes, limits)
    except Unusable as problem:
        return [_refused(path, problem)]
    if not any(is_notebook(inner) for inner, _ in members):
        return [_refused(path, Unusable("not a notebook", "The archive holds no notebook."))]
    other = Unusable("not a notebook", "Only an .ipynb file can be marked.")
    return [
        Upload(path / inner, partial(read, member))
        if is_notebook(inner)
        else _refused(path / inner, other)
        for inner, member in members
    ]


def is_notebook(path: PurePosixPath) -> bool:
    return path.suffix.lower() == ".ipynb"


def _open_zip(file: Path | IO[bytes]) -> ZipFile:
    try:
        try:  # macOS and Linux write UTF-8 names without saying so
            return ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return ZipFile(file)
    except DAMAGE:
        raise Unusable("corrupt", "The zip archive is damaged or incomplete.") from None


def _members(archive: ZipFile, size: int, limits: Limits) -> list[tuple[PurePosixPath, ZipInfo]]:
    members = archive.infolist()
    if len(members) > limits.archive_members:
        raise Unusable("too large", f"It holds more than {limits.archive_members:,} files.")
    # An oversized member is never read to its end, and costs only its own student.
    if sum(min(member.file_size, limits.notebook_bytes) for member in members) > size:
        raise Unusable("too large", f"It unpacks to more than {size // MB:,} MB.")
    found = []
    for member in members:
        name = member.filename.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        if parts and not name.endswith("/") and not any(map(_is_clutter, parts)):
            found.append((PurePosixPath(*parts), member))
    return found


def _open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    # Python unpacks the other methods without a bound, so a tiny file could fill the memory.
    if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Unusable("corrupt", "It is encrypted, or not zipped in the usual way.")
    return archive.open(member)


def _read(opener: Callable[[], IO[bytes]], limit: int) -> bytes:
    try:
        with opener() as file:
            data = file.read(limit + 1)
    except DAMAGE as error:
        raise Unusable("corrupt", f"It cannot be read: {error}") from None
    if len(data) > limit:
        raise Unusable("too large", f"It is larger than {limit // MB} MB.")
    return data


def _refused(path: PurePosixPath, problem: Unusable) -> Upload:
    status, reason = problem.status, str(problem)

    def read() -> bytes:
        raise Unusable(status, reason)

    return Upload(path, read)


def _is_clutter(name: str) -> bool:
    hidden = name.startswith(".") and (name.startswith("._") or not _may_be_work(name))
    return hidden or name.lower() in CLUTTER


def _may_be_work(name: str) -> bool:
    return name.lower().endswith(".ipynb") or "_assignsubmission_" in name


def _text(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
