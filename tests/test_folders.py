import os

import pytest

from intentnet.folders import write_whole


def test_a_file_keeps_its_mode_unless_it_is_to_be_private(workspace):
    file = workspace / "new" / "file"
    write_whole(file, b"1")
    file.chmod(0o750)
    write_whole(file, b"2")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"2", 0o750)
    write_whole(file, b"3", private=True)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"3", 0o600)


def test_a_write_that_is_refused_leaves_the_old_file_and_no_draft(workspace):
    write_whole(workspace / "file", b"old", publish=os.link)
    with pytest.raises(FileExistsError):
        write_whole(workspace / "file", b"new", publish=os.link)
    assert [each.read_bytes() for each in workspace.iterdir()] == [b"old"]
