"""Forks a child for each call. It has one thread, and never sees a workflow or its input.

Stdin is a socket. A call is the first letter of its action, with four pipes: the child's stdin, stdout and
stderr, and one for its exit code.
"""

import os
import select
import signal
import socket
import sys
from contextlib import suppress

from intentnet.graphgpt.child.lifetime import preload, serve_one_call

assert sys.platform != "win32"


def serve() -> None:
    control = socket.socket(fileno=os.dup(0))
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    signal.set_wakeup_fd(waker)
    status_pipes: dict[int, int] = {}
    listening = [control.fileno()]
    while listening or status_pipes:
        if woken in select.select([woken, *listening], [], [])[0]:
            os.read(woken, 4096)
            _report_exits(status_pipes)
            continue
        action, pipes, _, _ = socket.recv_fds(control, 1, 4)
        if not action:
            listening = []
            continue
        stdin, stdout, stderr, status = pipes
        os.dup2(stderr, 2)  # so that the caller hears why loading failed
        preload(for_runs=action == b"r")
        if (pid := os.fork()) == 0:
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.dup2(stdin, 0)
            os.dup2(stdout, 1)
            for fd in (control.detach(), nowhere, woken, waker, *pipes, *status_pipes.values()):
                os.close(fd)
            serve_one_call()
        status_pipes[pid] = status
        os.dup2(nowhere, 2)
        for fd in (stdin, stdout, stderr):
            os.close(fd)


def _report_exits(status_pipes: dict[int, int]) -> None:
    for pid in list(status_pipes):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with suppress(BrokenPipeError):
                os.write(status_pipes[pid], b"%d" % os.waitstatus_to_exitcode(status))
            os.close(status_pipes.pop(pid))
