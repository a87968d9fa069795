"""Finds and ends everything that a process has started. A `Lifeline` runs this as a program."""

import os
import sys
from contextlib import suppress

import psutil

from intentnet.tools.processes import SECONDS_TO_EXIT


def tree_of(leader: int, *, is_alive: bool) -> set[psutil.Process]:
    """Its session holds those whose parent has gone, and its descendants those that left the session.

    A process group is not enough: `timeout` and `set -m` make groups of their own.
    """
    members = {leader} if is_alive else set()
    if sys.platform != "win32":
        for pid in psutil.pids():
            with suppress(OSError):
                if pid and os.getsid(pid) == leader:
                    members.add(pid)
    tree: set[psutil.Process] = set()
    for pid in sorted(members):
        with suppress(psutil.Error):
            if (process := psutil.Process(pid)) not in tree:
                tree.update([process, *process.children(recursive=True)])
    return tree


def kill_tree(leader: int, *, is_alive: bool) -> None:
    kill(tree_of(leader, is_alive=is_alive))


def terminate(tree: set[psutil.Process]) -> None:
    for process in tree:
        with suppress(psutil.Error):
            process.terminate()


def kill(tree: set[psutil.Process]) -> None:
    """If this process is among them, it goes last."""
    for process in sorted(tree, key=lambda each: each.pid == os.getpid()):
        with suppress(psutil.Error):
            process.kill()


def _end_orphans(leader: int) -> None:
    terminate(tree := tree_of(leader, is_alive=False))
    psutil.wait_procs(tree, SECONDS_TO_EXIT)
    kill(tree | tree_of(leader, is_alive=False))


if __name__ == "__main__":
    _end_orphans(int(sys.argv[1]))
