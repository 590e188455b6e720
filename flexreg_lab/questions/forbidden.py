"""Notices when an answer calls the library routine that it was meant to write.

This watches the calls that Python makes, so an alias or an indirect call is seen too. It is best
effort: it runs in the student's process, and cannot see inside compiled code.
"""

import inspect
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any


def locate(routine: str) -> str:
    """Where a module, class or function is really defined, as a dotted prefix.

    >>> locate("json.JSONDecoder")
    'json.decoder.JSONDecoder.'
    """
    target = inspect.unwrap(pkgutil.resolve_name(routine))
    if inspect.ismodule(target):
        return f"{target.__name__}."
    if inspect.isfunction(target):  # NumPy rewrites __module__, but a frame knows only its globals
        return f"{target.__globals__['__name__']}.{target.__code__.co_qualname}."
    if inspect.isclass(target) or inspect.isbuiltin(target):
        return f"{target.__module__}.{target.__qualname__}."
    raise ValueError("calls to it cannot be seen from Python")


@contextmanager
def watching(routines: Sequence[str]) -> Iterator[set[str]]:
    """Yield a set that collects those of `routines` that are called inside the block."""
    used: set[str] = set()
    prefixes = {routine: locate(routine) for routine in routines}

    @cache
    def note(module: str, name: str) -> None:
        used.update(key for key, at in prefixes.items() if f"{module}.{name}.".startswith(at))

    def watch(frame: FrameType, event: str, called: Any) -> None:
        # Importing a module runs its body and its classes' bodies, and that is no call.
        if event == "call" and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            note(frame.f_globals.get("__name__"), frame.f_code.co_qualname)
        elif event == "c_call":
            note(called.__module__, called.__qualname__)

    previous = sys.getprofile()
    sys.setprofile(watch if routines else previous)
    try:
        yield used
    finally:
        sys.setprofile(previous)
