"""From a download's files to who handed in what. No notebook is run."""

import io
import os
from dataclasses import replace
from zipfile import ZIP_BZIP2, ZipFile

import pytest
from classroom import code, markdown, notebook, write_files, write_zip

from flexreg_lab.teaching.downloads.cells import read_cells
from flexreg_lab.teaching.downloads.handins import Catalogue, sort_uploads
from flexreg_lab.teaching.downloads.uploads import open_download
from flexreg_lab.teaching.sandbox.limits import MB, Limits

CATALOGUE = Catalogue({"one": {"centre", "total"}, "two": {"slope"}})
ONE, TWO = (notebook([code(f'tutor = Tutor("{name}", "")')]) for name in ("one", "two"))
PDF = b"%PDF-1.7"
SMALL = Limits(notebook_bytes=MB, student_archive_bytes=2 * MB, archive_bytes=4 * MB)


def handins(source, limits=SMALL):
    with open_download(source, limits) as uploads:
        return sort_uploads(uploads, CATALOGUE)


def zipped(files):
    return write_zip(io.BytesIO(), files).getvalue()


@pytest.fixture(params=["folder", "zip", "zipped folder", "folder with a zip"])
def download(request, tmp_path):
    """The same files, in each form in which an instructor might have them."""

    def sort(files):
        if request.param == "folder":
            return handins(write_files(tmp_path, files))
        if request.param == "zipped folder":
            files = {f"class 2027/{name}": content for name, content in files.items()}
        archive = write_zip(tmp_path / "download.zip", files)
        return handins(tmp_path if request.param == "folder with a zip" else archive)

    return sort


def who(found):
    return sorted((handin.owner.student, handin.owner.id, handin.status) for handin in found)


def test_moodle(download):
    found = download(
        {
            "Student A_101_assignsubmission_file/renamed (1).ipynb": ONE,
            "Student A_102_assignsubmission_file_/one.ipynb": ONE,
            "Étudiante_B_103_assignsubmission_file_x_101_assignsubmission_file_.ipynb": ONE,
            "Participant_104_assignsubmission_file/work.zip": zipped({"w/one.ipynb": ONE}),
            "Student C_105_assignsubmission_onlinetext/onlinetext.html": b"<p>Sorry</p>",
            "__MACOSX/._one.ipynb": b"\0",
        }
    )
    assert who(found) == [
        ("Participant 104", "104", "marked"),
        ("Student A", "101", "marked"),
        ("Student A", "102", "marked"),
        ("Student C", "105", "not a notebook"),
        ("Étudiante_B", "103", "marked"),
    ]


def test_canvas(download):
    found = download(
        {
            "studenta_11_900_one.ipynb": ONE,
            "studenta_11_1000_one-1.ipynb": ONE,
            "studentb_LATE_12_901_2027_01_one.ipynb": ONE,
            "LATE_anon_x7Kp2_902_one.ipynb": ONE,
            "studentc_14_text.html": b"<p>Sorry</p>",
            "studentd_15_903_studenta_11_assignsubmission_file_.ipynb": ONE,
        }
    )
    assert who(found) == [
        ("anon x7Kp2", "x7Kp2", "marked"),
        ("studenta", "11", "marked"),
        ("studentb", "12", "marked"),
        ("studentc", "14", "not a notebook"),
        ("studentd", "15", "marked"),
    ]
    assert {handin.owner.id for handin in found if handin.owner.late} == {"12", "x7Kp2"}
    (twice,) = (handin for handin in found if handin.attempts == 2)
    assert [upload.path.name for upload in twice.candidates] == ["studenta_11_1000_one-1.ipynb"]


def test_blackboard(download):
    found = download(
        {
            "Home_work 1_user_a_attempt_2027-01-09-23-59-00_z.ipynb": ONE,
            "Home_work 1_user_a_attempt_2027-01-10-08-00-00_a.ipynb": ONE,
            "Home_work 1_user_a_attempt_2027-01-10-08-00-00.txt": b"Receipt",
            "Home_work 1_b22_attempt_2027-01-10-09-00-00.txt": b"Receipt",
        }
    )
    assert who(found) == [("b22", "", "not a notebook"), ("user_a", "", "marked")]
    assert [upload.path.name[-7:] for upload in found[1].candidates] == ["a.ipynb"]
    assert (found[1].attempts, found[1].notes) == (2, [])


def test_a_student_is_their_folder_or_else_their_file(download):
    found = download(
        {
            "a.b.ipynb": ONE,
            "a.b.pdf": PDF,
            "b/one.ipynb": ONE,
            "b/two.IPYNB": TWO,
            "b/data/own.csv": b"1,2",
            "b/.ipynb_checkpoints/one-checkpoint.ipynb": ONE,
            "c/my-exercises/one.ipynb": ONE,
            "d.ipynb.txt": ONE,
            "group 1/e/one.ipynb": ONE,
            "group 1/f/one.ipynb": ONE,
            "group 1/g/one.pdf": PDF,
            "group 2/e/one.ipynb": ONE,
            "group 2/h/one.ipynb": ONE,
            ".DS_Store": b"\0",
        }
    )
    assert sorted((h.owner.student, h.assignment, h.attempts) for h in found) == [
        *[("a.b", "one", 1), ("b", "one", 1), ("b", "two", 1), ("c", "one", 1), ("d", "one", 1)],
        *[("f", "one", 1), ("g", "", 0), ("group 1/e", "one", 1), ("group 2/e", "one", 1)],
        ("h", "one", 1),
    ]


@pytest.mark.parametrize("pattern", ["{}.ipynb", "hw_2027_01_{}.ipynb", "{}/one/one.ipynb"])
def test_students_are_never_merged(download, pattern):
    assert len(download({pattern.format(name): ONE for name in "abc"})) == 3


def test_a_folder_of_one_students_work(tmp_path):
    found = handins(write_files(tmp_path, {"a/one.ipynb": ONE, "a/two.ipynb": TWO}))
    assert [handin.owner.student for handin in found] == ["a", "a"]


def test_a_lone_folder_with_a_whole_class_in_it(tmp_path):
    found = handins(write_files(tmp_path, {f"class/s{n}.ipynb": ONE for n in range(8)}))
    assert [handin.owner.student for handin in found] == [f"s{n}" for n in range(8)]


def test_a_download_beside_other_files(tmp_path):
    download = zipped({"a_1_5_one.ipynb": ONE, "b_2_6_one.pdf": PDF})
    found = handins(write_files(tmp_path, {"submissions.zip": download, "list.csv": b"1"}))
    assert who(found)[:2] == [("a", "1", "marked"), ("b", "2", "not a notebook")]


def test_a_folder_of_students_zips(tmp_path):
    files = {
        "a.zip": zipped({"one.ipynb": ONE}),
        "b.zip": zipped({"work/one.ipynb": ONE, "data/x.csv": b"1"}),
    }
    assert who(handins(write_files(tmp_path, files))) == [("a", "", "marked"), ("b", "", "marked")]


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("a.ipynb", ONE[:-20], "corrupt"),
        ("a.ipynb", b"\xff\xfe\xfd", "corrupt"),
        ("a.ipynb", b"[" * 100_000, "corrupt"),
        ("a.ipynb", b'{"cells": [1]}', "corrupt"),
        ("a.ipynb", b'{"cells": [{"source": [1]}]}', "corrupt"),
        ("a.zip", b"PK\3\4", "corrupt"),
        ("a.ipynb", b"", "empty"),
        ("a.ipynb", notebook([code("")]), "empty"),
        ("a.pdf", PDF, "not a notebook"),
        ("a.ipynb", PDF, "not a notebook"),
        ("a.py", b"total = 55", "not a notebook"),
        ("a.zip", zipped({"a.docx": b"text"}), "not a notebook"),
        ("a.ipynb", notebook([code("print(1)")]), "unknown assignment"),
        ("a.ipynb", ONE.replace(b"one", b"three"), "unknown assignment"),
        ("a.ipynb", ONE + b" " * MB, "too large"),
        ("a.ipynb", notebook([code("1")] * 2001), "too large"),
        ("a.zip", zipped({f"{n}.ipynb": b" " * MB for n in range(3)}), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_unusable_file_gets_a_status(tmp_path, name, content, status):
    files = {name: content, "b.ipynb": ONE}
    for source in (write_files(tmp_path / "all", files), write_zip(tmp_path / "all.zip", files)):
        found = handins(source)
        assert who(found) == [("a", "", status), ("b", "", "marked")]
        assert found[0].notes[0].startswith(f"{name} was not marked. ")


def test_links_pipes_and_empty_folders_get_a_status(tmp_path):
    source = write_files(tmp_path / "all", {"a.ipynb": ONE})
    (source / "b.ipynb").symlink_to(source / "a.ipynb")
    os.mkfifo(source / "c.ipynb")
    (source / "d").mkdir()
    statuses = [status for *_, status in who(handins(source))]
    assert statuses == ["marked", "not a notebook", "not a notebook", "empty"]


@pytest.mark.parametrize(
    ("source", "assignment"),
    [("tutor.check('slope')", "two"), ("def centre(x): ...", "one"), ("total = 3", "one")],
)
def test_a_notebook_without_its_first_cell_is_known_by_its_questions(source, assignment):
    assert CATALOGUE.identify([code(source)]) == assignment


def test_a_damaged_last_attempt_leaves_the_one_before_and_a_note(tmp_path):
    (handin,) = handins(write_files(tmp_path, {"a_1_5_x.ipynb": ONE, "a_1_6_x.ipynb": b"{"}))
    assert (handin.status, handin.candidates[0].path.name) == ("marked", "a_1_5_x.ipynb")
    assert "a_1_6_x.ipynb was not marked" in handin.notes[0]


def test_archive_members_cannot_escape(tmp_path):
    names = ["../a.ipynb", f"{tmp_path}/b/one.ipynb", "..\\..\\c.ipynb"]
    (tmp_path / "inner").mkdir()
    archive = write_zip(tmp_path / "inner/all.zip", dict.fromkeys(names, ONE))
    found = handins(archive)
    assert [handin.status for handin in found] == ["marked"] * 3
    assert not any(".." in handin.candidates[0].path.parts for handin in found)
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "inner", archive]


def test_one_damaged_member_costs_only_its_student(tmp_path):
    with ZipFile(path := tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.ipynb", ONE)
        archive.writestr("b.ipynb", TWO)
        archive.writestr("c.ipynb", ONE, ZIP_BZIP2)
    path.write_bytes(path.read_bytes().replace(b"two", b"owt"))
    assert [handin.status for handin in handins(path)] == ["marked", "corrupt", "corrupt"]


def test_a_download_that_cannot_be_read_is_refused(tmp_path):
    archive = write_zip(tmp_path / "all.zip", {f"{n}.ipynb": b" " * MB for n in range(5)})
    with pytest.raises(ValueError, match="unpacks to more than 4 MB"):
        handins(archive)
    with pytest.raises(ValueError, match="more than 3 files"):
        handins(archive, replace(SMALL, archive_members=3))
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(ValueError, match="damaged or incomplete"):
        handins(archive)
    with pytest.raises(ValueError, match="no file or folder"):
        handins(tmp_path / "absent")


def test_an_attached_picture_joins_its_text(tmp_path):
    cell = markdown("![work](attachment:a.png)") | {"attachments": {"a.png": {"image/png": "QUJD"}}}
    with open_download(write_files(tmp_path, {"a.ipynb": notebook([cell])}), SMALL) as (upload,):
        assert read_cells(upload)[0]["source"] == "![work](data:image/png;base64,QUJD)"
