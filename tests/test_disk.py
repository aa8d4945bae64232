"""A recording holds each question that was put to the file system, and its answer changes with the files."""

import os

import pytest

from anfer import disk, limits


def still_holds(recording):
    return all(map(disk.holds, recording.reads()))


def rewrite(text):
    return lambda path: path.write_text(text)


CASES = {
    "an edit": (disk.note_read, "there", rewrite("new"), False),
    "the same text again": (disk.note_read, "there", rewrite("old"), True),
    "a removal": (disk.note_read, "there", os.remove, False),
    "a missing file appears": (disk.note_read, "missing", rewrite(""), False),
    "a missing folder appears": (disk.is_dir, "missing", os.mkdir, False),
    "an edit of a file that was only looked for": (disk.is_file, "there", rewrite("new"), True),
    "a link appears": (disk.real_path, "missing", lambda path: path.symlink_to("there"), False),
    "a new name in a folder": (lambda path: disk.note_listed(path.parent), ".new", rewrite(""), False),
    "a name that does not match": (lambda path: disk.note_listed(path.parent, "*.py"), "a.txt", rewrite(""), True),
}


@pytest.mark.parametrize(("ask", "name", "change", "holds"), CASES.values(), ids=CASES)
def test_a_change_is_seen(tmp_path, ask, name, change, holds):
    (folder := tmp_path / "[odd]").mkdir()
    (folder / "there").write_text("old")
    with disk.recording() as recording:
        ask(folder / name)
    assert still_holds(recording)
    change(folder / name)
    assert still_holds(recording) is holds


def test_a_large_file_is_known_by_its_size_and_times(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HASHED_BYTES", 2)
    (path := tmp_path / "data").write_text("old")
    with disk.recording() as recording:
        disk.note_read(path)
    assert still_holds(recording)
    os.utime(path, (0, 0))
    assert not still_holds(recording)


def test_a_remembered_result_brings_its_reads(tmp_path):
    with disk.recording() as outer, disk.recording() as inner:
        disk.note_read(tmp_path / "a")
        disk.include(outer)  # as in a circular import
    with disk.recording() as later:
        disk.include(inner)
    assert later.reads() == outer.reads() == {f"contents missing {tmp_path / 'a'}"}
