"""Makes the autograder's zip. It holds the expected answers and this library, but no solution."""

import io
import json
import secrets
from dataclasses import asdict
from importlib.metadata import requires
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from flexreg_lab.teaching.bundle import PACKAGE
from flexreg_lab.teaching.marking.marker import rehearse
from flexreg_lab.teaching.marking.scheme import load_scheme
from flexreg_lab.teaching.sandbox.limits import Limits
from flexreg_lab.teaching.sandbox.process import Sandbox
from flexreg_lab.teaching.solutions import find_solutions

SCRIPTS = ("setup.sh", "run_autograder")
SETTINGS, FILES = "assignment.json", "files"


def make_autograder(
    solution: Path, out: Path, limits: Limits, *, seed: int | None = None, visible: bool = False
) -> float:
    """Write the zip, and return the marks that it can award."""
    if out.suffix.lower() != ".zip":
        raise ValueError(f"The autograder is a zip, so {out} should end in .zip.")
    path, *others = find_solutions(solution).values()
    if others:
        raise ValueError(f"An autograder marks one assignment. Name one notebook in {solution}.")
    with Sandbox(limits, confined=False) as sandbox:  # it runs only the instructor's own solution
        scheme, worked = load_scheme(path, secrets.randbits(48) if seed is None else seed)
        rehearse(scheme, worked, sandbox)
    settings = {"scheme": scheme.to_data(), "limits": asdict(limits), "visible": visible}
    needed = [line for line in requires("flexreg-lab") or [] if "extra ==" not in line]

    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in SCRIPTS:
            script = ZipInfo(name)
            script.external_attr = 0o100755 << 16
            archive.writestr(script, Path(__file__).with_name(name).read_text(encoding="utf-8"))
        archive.writestr("requirements.txt", "\n".join(needed) + "\n")
        archive.writestr(SETTINGS, json.dumps(settings))
        for name in scheme.files:
            archive.write(scheme.folder / name, f"{FILES}/{name}")
        for file in sorted(PACKAGE.rglob("*")):
            inside = file.relative_to(PACKAGE.parent)
            if file.is_file() and {"_bundle", "__pycache__"}.isdisjoint(inside.parts):
                archive.write(file, inside)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content.getvalue())
    return scheme.sheet.max_score
