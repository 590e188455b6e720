"""The inside of the sandbox: an IPython shell that runs cells and reports in lines of JSON.

Nothing here is trusted, since a notebook can rewrite any of it. It can then only misreport its own
answers, and it never learns the right ones.
"""

import base64
import builtins
import getpass
import io
import json
import random
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from flexreg_lab import questions

SHOWN = ["text/plain", "image/png"]
EMPTY_REPLIES = 100  # to input(); after that a loop that waits for a real reply is broken off


class _Publisher(DisplayPublisher):
    def publish(self, data: dict, *args: Any, **kwargs: Any) -> None:
        Shell.instance().show(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class _LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict, md_dict: Any = None) -> None:
        Shell.instance().show(format_dict)


class _Printed(io.StringIO):
    """Keeps the start of what a cell prints, and drops the rest."""

    room = 0

    def write(self, text: str) -> int:
        if self.room >= 0:
            super().write(text[: self.room])
            self.room -= len(text)
            if self.room < 0:
                super().write("\n[The rest of what this cell printed is left out.]")
        return len(text)

    def close(self) -> None:
        pass

    def drain(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text


class MarkingTutor:
    """Stands in for the self-check, and hands each answer to the marker instead."""

    failing_input = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def check(self, *names: str) -> None:
        for name in names:
            Shell.instance().hand_in(name)

    def hint(self, *args: Any) -> None:
        pass

    def declare(self, name: str, **details: Any) -> None:
        self.check(name)

    progress = hint
    build = use = predict = explain = declare  # so a solution notebook can be marked as it is


class Shell(InteractiveShell):
    """Made once, before the first fork, so that each notebook starts in milliseconds."""

    @classmethod
    def prepare(cls) -> "Shell":
        shell = cls.instance(
            config=Config(HistoryManager={"enabled": False}),
            display_pub_class=_Publisher,
            displayhook_class=_LastValue,
        )
        shell.enable_matplotlib("inline")
        shell.register_magic_function(lambda line: None, magic_name="matplotlib")
        shell.user_ns["tutor"] = MarkingTutor()
        vars(questions).update(Tutor=MarkingTutor, Assignment=MarkingTutor)
        return shell

    def serve(self, channel: socket.socket, text_limit: int) -> None:
        """Run each cell that arrives, until the marker hangs up."""
        self._channel, self._incoming = channel, channel.makefile("rb")
        self._speaking = threading.RLock()
        sys.stdout = sys.stderr = self._printed = _Printed()
        vars(builtins)["input"] = vars(getpass)["getpass"] = _input_from(iter([""] * EMPTY_REPLIES))
        _fix_randomness()
        self._send({"done": True})
        while line := self._incoming.readline():
            cell = json.loads(line)
            self._printed.room = text_limit
            with self._showing(cell["show"]):
                self.run_cell(cell["source"], store_history=True)
            for name in cell.get("take", ()):
                self.hand_in(name)
            self._send({"done": True})

    def hand_in(self, name: str) -> None:
        with self._speaking:
            self._send({"check": str(name)})
            if task := json.loads(self._incoming.readline()):
                open_figures = set(plt.get_fignums())
                with self._showing(False):
                    self._send({"answer": questions.attempt(task, self.user_ns)})
                for number in set(plt.get_fignums()) - open_figures:
                    plt.close(number)

    def show(self, data: dict[str, Any]) -> None:
        if image := data.get("image/png"):
            self._send(
                {"png": image if isinstance(image, str) else base64.b64encode(image).decode()}
            )
        elif "text/plain" in data and "application/vnd.jupyter.widget-view+json" not in data:
            self._printed.write(f"{data['text/plain']}\n")

    async def run_code(self, *args: Any, **kwargs: Any) -> bool:
        """Carry on after a statement fails: it may need a package or file of the student's."""
        await super().run_code(*args, **kwargs)
        return False

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        error = sys.exception()
        if isinstance(error, MemoryError):
            self._channel.sendall(b'{"memory": true}\n')
        elif error:
            frames = traceback.extract_tb(error.__traceback__)
            cells = [frame for frame in frames if frame.filename.startswith("<ipython-input")]
            where = f"Line {cells[0].lineno}: {cells[0].line}\n" if cells else ""
            self._send({"error": where + "".join(traceback.format_exception_only(error))})

    showsyntaxerror = showindentationerror = showtraceback

    def system(self, cmd: str) -> None:
        self._printed.write("Shell commands and installs are skipped during marking.\n")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> SList:
        self.system(cmd)
        return SList()

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def _tee(self, channel: str) -> Any:
        return nullcontext()  # IPython would keep a copy of all that is printed

    def ask_exit(self) -> None:
        pass

    @contextmanager
    def _showing(self, show: bool) -> Iterator[None]:
        """Drawing is most of a notebook's time, so figures that nobody will see are not drawn."""
        formatter: Any = self.display_formatter

        def switch(on: bool) -> None:
            formatter.active_types = SHOWN if on else []
            formatter.mimebundle_formatter.enabled = on

        before = bool(formatter.active_types)
        switch(show)
        try:
            yield
        finally:
            switch(before)

    def _send(self, message: dict[str, Any]) -> None:
        with self._speaking:
            printed = self._printed.drain()
            for part in [{"text": printed}, message] if printed else [message]:
                self._channel.sendall(json.dumps(part).encode() + b"\n")


def _input_from(replies: Iterator[str]) -> Any:
    def reply(prompt: object = "", stream: Any = None) -> str:
        print(prompt)
        for text in replies:
            return text
        raise EOFError("Nobody is there to type during marking.")

    return reply


def _fix_randomness() -> None:
    """Make unseeded random numbers repeat, so that a notebook earns the same marks every time."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits
