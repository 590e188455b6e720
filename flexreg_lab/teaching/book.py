"""Builds the HTML book."""

import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from flexreg_lab.teaching.bundle import PACKAGE, bundle_root

NEEDED = ("jupyter_book", "sphinx_exercise", "sphinx_proof", "sphinx-mathjax-offline")


def run_jupyter_book(
    source: Path, *options: str, quiet: bool = False
) -> subprocess.CompletedProcess[str]:
    """Build `source` into source/_build/html. The result's `stderr` holds the warnings."""
    start = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", start, "build", str(source), *options]
    progress = subprocess.DEVNULL if quiet else None
    return subprocess.run(
        command, stdout=progress, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    )


def _build(source: Path, out: Path) -> None:
    finished = run_jupyter_book(source)
    if finished.returncode:
        raise ChildProcessError(f"The book did not build.\n{finished.stderr.strip()}")
    built = source / "_build" / "html"
    if out != built:
        shutil.copytree(built, out, dirs_exist_ok=True)


def build_book(out: Path | None = None) -> Path:
    """Build the book into `out` (by default _build/html), and return its index.html."""
    if not all(map(find_spec, NEEDED)):
        raise ValueError('Building the book needs more packages: pip install "flexreg-lab[book]"')
    root = bundle_root()
    installed = root.is_relative_to(PACKAGE)
    out = (out or (Path.cwd() if installed else root) / "_build" / "html").resolve()
    index = out / "index.html"
    if index.exists() and not (out / "_static" / "explorers.js").exists():
        raise FileExistsError(f"{index} is not this book's, and would be lost. Use another folder.")
    if installed:  # The package's own folder may be read-only, and is no place for output.
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder).resolve()
            for path in filter(Path.is_file, root.rglob("*")):  # Contents only, not permissions.
                copy = source / path.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
            _build(source, out)
    else:
        _build(root, out)
    return index
