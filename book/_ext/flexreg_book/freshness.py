"""Keeps Sphinx's cache honest: every page is run again when the code behind it changes."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from sphinx.application import Sphinx

import flexreg_lab

UNDERNEATH = ("matplotlib", "numpy", "pandas", "scipy", "statsmodels")


def fingerprint(*folders: Path) -> str:
    """A digest of the code and data in these folders, and of the libraries that they stand on."""
    digest = hashlib.sha256(repr([version(name) for name in UNDERNEATH]).encode())
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def setup(app: Sphinx) -> None:
    current = fingerprint(Path(flexreg_lab.__file__).parent, Path(__file__).parent)
    app.add_config_value("library_fingerprint", current, rebuild="env")
    # Every page is written again, though not run: it may cite a figure whose number has changed.
    app.connect("env-updated", lambda app, env: env.found_docs)
