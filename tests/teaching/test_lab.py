import pytest

from flexreg_lab.teaching import lab


def test_an_upgrade_adds_notebooks_and_changes_none(tmp_path, monkeypatch):
    exercises, mine = tmp_path / "bundle" / "exercises", tmp_path / "course" / "mine"
    exercises.mkdir(parents=True)
    monkeypatch.setattr(lab, "bundle_root", lambda: exercises.parent)
    (exercises / "01.ipynb").write_text("first edition")
    lab.open_lab(mine, launch=False)
    assert (mine / "01.ipynb").read_text() == "first edition"

    (mine / "01.ipynb").write_text("my work")
    (exercises / "01.ipynb").write_text("second edition")
    (exercises / "02.ipynb").write_text("new chapter")
    lab.open_lab(mine, launch=False)
    contents = {path.name: path.read_text() for path in mine.iterdir()}
    assert contents == {"01.ipynb": "my work", "02.ipynb": "new chapter"}


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="is a file"):
        lab.open_lab(tmp_path / "notes", launch=False)
