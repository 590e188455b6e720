"""The student's side of a check: take an answer, try it, and report in plain data."""

import os
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from flexreg_lab.questions.forbidden import watching
from flexreg_lab.questions.plain import Plain, from_plain, to_plain

BLANK = {"blank": True}


def attempt(task: Mapping[str, Plain], namespace: Mapping[str, Any]) -> dict[str, Plain]:
    """Try the answer that `namespace` holds on a question's `task`.

    The report has one outcome for each case, up to the first that gives no value.

    >>> attempt({"name": "half", "inputs": [[3]], "forbid": []}, {"half": lambda x: x / 2})
    {'outcomes': [{'value': 1.5}], 'forbidden': []}
    """
    name = task["name"]
    if name not in namespace:
        return {"missing": True}
    answer = namespace[name]
    if answer is ... or task["inputs"] is None:
        return {"outcomes": [_outcome(answer)], "forbidden": []}
    if not callable(answer):
        return {"error": f"`{name}` should be a function. Has another cell reused its name?"}
    outcomes = []
    with watching(task["forbid"]) as used:
        for arguments in task["inputs"]:
            outcomes.append(call(answer, arguments))
            if "value" not in outcomes[-1]:
                break
    return {"outcomes": outcomes, "forbidden": sorted(used)}


def call(function: Callable[..., Any], arguments: list[Plain]) -> dict[str, Plain]:
    """The outcome of one quiet call, on copies of the arguments that it is free to change."""
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            return _outcome(function(*from_plain(arguments)))
        except (Exception, SystemExit) as error:
            return {"raised": _explain(error, function)}


def _outcome(value: Any) -> dict[str, Plain]:
    if value is ...:
        return BLANK
    try:
        return {"value": to_plain(value)}
    except Exception as error:  # the value is the student's, and may fail in any way
        return {"unreadable": str(error)}


def _explain(error: BaseException, function: Callable[..., Any]) -> str:
    """The error, and the last line of the student's own cell that it passed through."""
    cell = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == cell]
    where = f"\nin line {frames[-1].lineno}: {frames[-1].line}" if frames else ""
    return traceback.format_exception_only(error)[-1].strip()[:500] + where
