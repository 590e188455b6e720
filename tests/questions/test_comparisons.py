import numpy as np
import pandas as pd
import pytest

from flexreg_lab.questions import AnyOrder, Close, SameCheckLoss, SameGram, SameSpan, UpToSign

X = np.linspace(0, 1, 7)


def fault(got, expected, compare=None, **inputs):
    return (compare or Close()).fault(got, expected, inputs)


@pytest.mark.parametrize(
    "got", [[1, 2], (1.0, 2.0), pd.Series([1, 2], index=[7, 3]), [[1], [2]], pd.DataFrame([1, 2])]
)
def test_any_container_will_do(got):
    assert fault(got, np.array([1.0, 2.0])) is None


def test_rounding_error_passes_for_zero_but_small_answers_are_not_all_alike():
    assert fault([1e-17, 1], [0, 1]) is None
    assert fault(1e-16, 0.0) is None
    assert fault(2e-12, 1e-12)
    assert fault(0, 1e-20)


def test_tolerances():
    assert fault(100.4, 100, Close(rtol=5e-3)) is None
    assert fault(100.6, 100, Close(rtol=5e-3))
    assert fault(100.6, 100, Close(atol=1)) is None


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        (1.0, np.ones(3), "a vector of length 3, but it is a single number"),
        (np.ones((3, 2)), np.ones((2, 3)), "shape (2, 3), but it is an array of shape (3, 2)"),
        ("1.5", 1.5, "it is text"),
        ([[1], [1, 2]], np.ones(2), "differ in length"),
        ([np.nan, 1], np.ones(2), "NaN"),
        (3.0, (np.ones(2), 3.0), "a tuple of 2 items"),
        (([1, 1], 4.0), (np.ones(2), 3.0), "item 2 of 2"),
        ({"a": 1}, {"a": 1, "b": 2}, "no `b`"),
        ("ps", "tp", "not right"),
    ],
)
def test_the_fault_is_named(got, expected, words):
    assert words in fault(got, expected)


def test_tables_are_compared_by_column_name_or_as_arrays():
    table = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    assert fault(table[["b", "a"]], table) is None
    assert fault(table.to_numpy(), table) is None
    assert "`b`" in fault(table.assign(b=0), table)


def test_a_basis_is_judged_by_its_span():
    hinge = np.column_stack([X**0, X, np.maximum(X - 0.4, 0)])
    assert fault(np.column_stack([abs(X - 0.4), 1e9 * X, X**0]), hinge, SameSpan()) is None
    assert fault(np.vander(X, 3), hinge, SameSpan())
    assert fault(hinge * [1, 1, 0], hinge, SameSpan())
    assert fault(np.zeros((7, 3)), hinge, SameSpan())
    assert fault(np.eye(7), hinge, SameSpan())


def test_a_square_root_is_judged_by_its_cross_product():
    root = np.diff(np.eye(4), axis=0)
    assert fault(np.vstack([-root[::-1], np.zeros(4)]), root, SameGram()) is None
    assert fault(2 * root, root, SameGram())


def test_signs_and_order():
    vectors = np.array([[0.6, 0.8], [0.8, -0.6]])
    assert fault(vectors * [1, -1], vectors, UpToSign()) is None
    assert fault(abs(vectors), vectors, UpToSign())
    assert fault([3, 1, 2], [1, 2, 3], AnyOrder()) is None
    assert fault([3, 1, 1], [1, 2, 3], AnyOrder())


def test_any_minimiser_of_the_check_loss_passes():
    data = {"X": np.ones((4, 1)), "y": np.array([1.0, 2, 5, 9]), "tau": 0.5}
    assert fault([4.9], [2.0], SameCheckLoss(), **data) is None
    assert fault([5.1], [2.0], SameCheckLoss(), **data)
    assert fault(3.5, 2.0, SameCheckLoss(design=None), **data) is None
