import tracemalloc

import pytest

from flexreg_lab.questions.comparisons import as_numbers
from flexreg_lab.questions.plain import from_plain

ITEMS = ["x" * 10_000, *[0] * 10_000]


@pytest.mark.parametrize("data", [ITEMS, [ITEMS], {"array": ITEMS, "shape": [len(ITEMS)]}])
def test_one_long_text_does_not_widen_every_item(data):
    tracemalloc.start()
    numbers = as_numbers(from_plain(data))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert numbers is None
    assert peak < 10e6  # padded, the items would take 400 MB
