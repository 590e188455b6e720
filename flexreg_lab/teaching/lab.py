"""Gives a student their own copy of the exercises, and opens it in JupyterLab."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from flexreg_lab.teaching.bundle import bundle_root


def open_lab(folder: Path = Path("my-exercises"), *, launch: bool = True) -> None:
    """Copy to `folder` each exercise notebook that it lacks, and start JupyterLab there.

    No existing file is ever changed. To get a notebook afresh, rename yours and run this again.
    """
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder for the exercises.")
    folder.mkdir(parents=True, exist_ok=True)
    exercises = sorted((bundle_root() / "exercises").glob("*.ipynb"))
    added = [source for source in exercises if _copy_if_absent(source, folder / source.name)]
    kept = len(exercises) - len(added)
    print(f"Exercises in {folder.resolve()}: {len(added)} added, {kept} of yours left as they are.")
    if kept:
        print("For a fresh or newer copy of one, rename yours and run this again.")
    if launch:
        _run_jupyterlab(folder)


def _copy_if_absent(source: Path, target: Path) -> bool:
    content = source.read_bytes()
    try:
        with target.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True


def _run_jupyterlab(folder: Path) -> None:
    if importlib.util.find_spec("jupyterlab") is None:
        raise ValueError('JupyterLab is not installed. Run: pip install "flexreg-lab[lab]"')
    command = [sys.executable, "-P", "-m", "jupyterlab", f"--notebook-dir={folder.resolve()}"]
    sys.stdout.flush()
    if os.name == "posix":  # become the server, so that Ctrl-C reaches it and nothing else
        os.execv(sys.executable, command)
    subprocess.run(command, check=False)
