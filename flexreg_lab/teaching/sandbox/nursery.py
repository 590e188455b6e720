"""A process that imports the scientific stack once, and forks a confined copy for each notebook.

Every copy inherits its memory. So it starts with a bare environment, and it is never sent a
solution, an expected answer or a submission: cells go straight from the marker to the copy.
"""

import gc
import importlib
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.pyplot as plt
import psutil
from IPython.core.pylabtools import print_figure

from flexreg_lab.teaching.sandbox.confine import confine, library_paths
from flexreg_lab.teaching.sandbox.limits import Limits
from flexreg_lab.teaching.sandbox.shell import Shell

PRELOADED = """
    scipy.integrate scipy.interpolate scipy.linalg scipy.optimize scipy.sparse scipy.stats
    anywidget formulaic flexreg_lab.explorers
"""
OPEN_FILES = 64


def main(control: socket.socket, settings: dict[str, Any]) -> None:
    children: dict[int, Path] = {}
    try:
        for name in [*PRELOADED.split(), *settings["preload"]]:
            importlib.import_module(name)
        shell = Shell.prepare()
        _warm_up()
        libraries = library_paths()
        gc.freeze()  # or each copy's first collection would touch, and so copy, every page
        while (request := socket.recv_fds(control, 100, 1))[0]:
            if channels := request[1]:
                scratch = Path(tempfile.mkdtemp(dir=Path.cwd()))
                if (pid := os.fork()) == 0:
                    control.close()
                    _live(shell, socket.socket(fileno=channels[0]), scratch, libraries, settings)
                os.close(channels[0])
                children[pid] = scratch
                reply = [pid, str(scratch)]
            else:
                _end(pid := int(request[0]), children.pop(pid))
                reply = []
            control.sendall(json.dumps(reply).encode() + b"\n")
    finally:  # reached even if the marker is killed, since its end of the socket then closes
        for pid, scratch in children.items():
            _end(pid, scratch)
        _remove(Path.cwd())


def _warm_up() -> None:
    """Draw once, so that fonts and the renderer are loaded before the first fork."""
    figure, axes = plt.subplots()
    axes.scatter([0, 1], [0, 1])
    print_figure(figure)
    plt.close(figure)


def _live(
    shell: Shell, channel: socket.socket, scratch: Path, libraries: list[Path], settings: dict
) -> NoReturn:
    try:
        os.setsid()
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # both now lead nowhere
        os.chdir(scratch)
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch))
        tempfile.tempdir = str(scratch)
        sys.path.insert(0, str(scratch))
        limits = Limits(**settings["limits"])
        _set_limits(limits)
        if settings["confined"]:
            confine(libraries, list(map(Path, settings["hidden"])), scratch)
        elif settings["user"]:
            _become(settings["user"], scratch)
    except Exception as error:
        channel.sendall(json.dumps({"refused": f"{error}"}).encode() + b"\n")
    else:
        shell.serve(channel, limits.cell_text_characters)
    finally:
        os._exit(0)


def _set_limits(limits: Limits) -> None:
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: int(limits.notebook_seconds) + 10,
        resource.RLIMIT_FSIZE: limits.scratch_bytes,
        resource.RLIMIT_NOFILE: OPEN_FILES,
    }
    if sys.platform == "linux":  # elsewhere, only the marker's watch limits memory
        wanted[resource.RLIMIT_AS] = psutil.Process().memory_info().vms + limits.memory_bytes
    for kind, limit in wanted.items():
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(kind, (limit, limit))


def _become(user: int, scratch: Path) -> None:
    os.chown(scratch, user, user)
    scratch.parent.chmod(0o711)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def _end(pid: int, scratch: Path) -> None:
    for kill in (os.killpg, os.kill):
        with suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    _remove(scratch)


def _remove(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:  # `shutil.rmtree` gives up on folders that are locked or nested very deep
        subprocess.run(["chmod", "-R", "u+rwx", folder], check=False)
        subprocess.run(["rm", "-rf", folder], check=False)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), json.loads(sys.argv[2]))
    os._exit(0)  # there is nothing to save, and unloading the libraries is slow
