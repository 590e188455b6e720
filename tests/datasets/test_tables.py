import pytest

import flexreg_lab as fl
from flexreg_lab.datasets.tables import FOLDER


def test_every_file_is_credited_and_loads():
    credits = fl.list_datasets()
    assert list(credits.index) == sorted(path.stem for path in FOLDER.glob("*.csv"))
    assert len(credits) == 16
    assert (credits != "").all(axis=None)
    assert all(len(fl.load_dataset(name)) > 10 for name in credits.index)


def test_each_load_is_a_fresh_copy():
    fl.load_dataset("cloth").pop("flaws")
    assert "flaws" in fl.load_dataset("cloth")


def test_dates_are_dates():
    assert fl.load_dataset("uk_load")["date"].dt.year.min() == 2011


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match=r"'radiocarbn'.*radiocarbon"):
        fl.load_dataset("radiocarbn")
