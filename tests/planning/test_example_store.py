"""What one process adds to the examples, another sees at once."""

import os
import time

from intentnet.planning.plans import Example
from intentnet.planning.rule import store
from intentnet.planning.rule.store import ExampleStore

FIRST, SECOND = (Example(request, {"nodes": []}) for request in ("first", "second"))


def test_a_quiet_folder_is_not_listed_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_COARSEST_TICK", 0.05)
    reader, writer = ExampleStore(tmp_path), ExampleStore(tmp_path)
    assert reader.all() == []
    writer.add(FIRST)
    assert reader.all() == [FIRST]
    time.sleep(0.06)
    reader.all()
    with monkeypatch.context() as patch:
        patch.delattr(os, "listdir")
        assert reader.all() == [FIRST]
    writer.add(SECOND)
    assert SECOND in reader.all()


def test_a_change_within_one_tick_of_the_folders_clock_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_COARSEST_TICK", 1000)
    monkeypatch.setattr(ExampleStore, "_folder_version", lambda self: (1,))
    reader, writer = ExampleStore(tmp_path), ExampleStore(tmp_path)
    for example in (FIRST, SECOND):
        writer.add(example)
        assert example in reader.all()
