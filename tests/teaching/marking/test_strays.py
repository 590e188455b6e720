"""A written answer reaches the instructor wherever the student put it."""

import pytest
from classroom import RIGHT, answer_cell, code, markdown, worked

from flexreg_lab.teaching.marking.strays import ELSEWHERE, find_written

TEXT = "The mean cancels."
# Each takes the question's statement, its box and its self-check.
SLIPS = {
    "in the statement": lambda ask, box, check: [markdown(f"{ask}\n\n{TEXT}"), *rest(box, check)],
    "no label or check": lambda ask, box, check: [markdown(ask), markdown(TEXT)],
    "nothing left": lambda ask, box, check: [markdown(TEXT)],
    "in the check": lambda ask, box, check: [markdown(ask), *rest(box, f"{check}\n# {TEXT}")],
    "under the check": lambda ask, box, check: [markdown(ask), *rest(box, check), code(f"#{TEXT}")],
    "box made code": lambda ask, box, check: [markdown(ask), code(f"{box}\n{TEXT}"), code(check)],
}


def rest(box, check):
    return [markdown(box), code(check)]


@pytest.mark.parametrize("slip", SLIPS)
def test_an_answer_outside_its_box_is_found(released, scheme, slip):
    cells, at = worked(released, **RIGHT), answer_cell(released, "why")
    cells[at - 1 : at + 2] = SLIPS[slip](*(cell["source"] for cell in cells[at - 1 : at + 2]))
    assert find_written(scheme.sheet.questions[-1], cells, scheme) == f"{ELSEWHERE}\n\n{TEXT}"


def test_a_blank_answer_stays_blank(released, scheme):
    cells = worked(released, ["# my notes"], ["print(total)  # done"], **RIGHT)
    assert (
        find_written(scheme.sheet.questions[-1], [markdown("By Student A"), *cells], scheme) == ""
    )
