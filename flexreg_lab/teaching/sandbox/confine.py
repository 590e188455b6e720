"""Shut the current process in: it reads Python's libraries, writes one folder, and no more."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

SYSTEM_PATHS = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /etc/localtime /dev/urandom
    /usr/share/fonts /usr/local/share/fonts /usr/share/zoneinfo
    /System/Library /Library/Fonts /private/var/db/timezone
"""
OWN_MEMORY_MAP = "/proc/self/maps"


def library_paths() -> list[Path]:
    """Where the code that a notebook may import lives.

    Not `sys.prefix` or `sys.path`: a virtual environment can be a course's own folder, and an
    editable install puts a whole checkout on the path.
    """
    paths = [
        *SYSTEM_PATHS.split(),
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        f"{sys.base_prefix}/lib",
    ]
    for name, module in list(sys.modules.items()):
        if "." not in name and getattr(module, "__file__", None):
            paths += getattr(module, "__path__", [])
    found = {Path(path).resolve() for path in paths if os.access(path, os.R_OK)}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def without(paths: Iterable[Path], hidden: list[Path]) -> Iterator[Path]:
    """Cover all that is under `paths` except `hidden`, since a sandbox can only allow."""
    for path in paths:
        if path in hidden or path.is_symlink():
            continue
        if any(path in secret.parents for secret in hidden):
            yield from without(path.iterdir(), hidden)
        else:
            yield path


def confine(libraries: list[Path], hidden: list[Path], scratch: Path) -> None:
    """Apply the operating system's confinement. It cannot be undone."""
    readable = list(without(libraries, hidden))
    if sys.platform == "darwin":
        _seatbelt(readable, scratch)
    else:
        from flexreg_lab.teaching.sandbox.syscalls import restrict_system_calls

        _landlock(libraries, readable, scratch)
        restrict_system_calls()


def _landlock(listable: list[Path], readable: list[Path], scratch: Path) -> None:
    from landlockpy import AccessFS, Ruleset

    write = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    arrange = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR
    with Ruleset() as rules:
        for folder in filter(Path.is_dir, listable):  # importing lists a package's parent
            rules.allow_path(folder, AccessFS.READ_DIR)
        for path in readable:
            rules.allow_path(path, AccessFS.READ_FILE)
        # threadpoolctl reads this. It stays open, or /proc could forget the entry, and so the rule.
        os.open(OWN_MEMORY_MAP, os.O_RDONLY)
        rules.allow_path(OWN_MEMORY_MAP, AccessFS.READ_FILE)
        rules.allow_path(os.devnull, write)
        rules.allow_path(scratch, write | arrange | AccessFS.READ_DIR | AccessFS.REFER)
        rules.restrict()


def _seatbelt(readable: list[Path], scratch: Path) -> None:
    import nono_py

    rules = nono_py.CapabilitySet()
    for path in readable:
        allow = rules.allow_path if path.is_dir() else rules.allow_file
        allow(str(path), nono_py.AccessMode.READ)
    rules.allow_file(os.devnull, nono_py.AccessMode.READ_WRITE)
    rules.allow_path(str(scratch), nono_py.AccessMode.READ_WRITE)
    rules.block_network()
    rules.platform_rule("(deny process-fork)")
    rules.platform_rule("(deny process-exec*)")
    nono_py.apply(rules)
