import resource
from contextlib import closing

from intentnet.journal.locks import is_locked, take_lock


def test_a_lock_is_held_until_it_is_closed_even_for_one_who_cannot_look(workspace):
    path, allowed = workspace / "lock", resource.getrlimit(resource.RLIMIT_NOFILE)
    assert not is_locked(path)
    with closing(take_lock(path, 0)):
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, allowed[1]))
        try:
            seen_without_descriptors = is_locked(path)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, allowed)
        assert seen_without_descriptors and is_locked(path)
    assert not is_locked(path)


def test_a_stray_file_is_no_lock(workspace):
    (workspace / ".DS_Store").write_bytes(b"Bud1" * 1000)
    assert not is_locked(workspace / ".DS_Store")
