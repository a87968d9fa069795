"""Ends a child and all that it started if this process dies first, however it dies.

Otherwise a write could land after a person has found that it did not happen, and has had it sent again.
"""

import subprocess
import sys
from contextlib import suppress

if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32con
    import win32job

    class Lifeline:
        """A job object, whose members Windows ends when its last handle closes."""

        def __init__(self, child: int):
            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, kind, limits)
            with suppress(pywintypes.error):  # It has exited already.
                rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
                win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, child))

        def close(self) -> None:
            self._job.Close()

else:

    class Lifeline:
        """A shell that waits for the end of a pipe which only this process holds. `child` leads a session."""

        def __init__(self, child: int):
            ending = [sys.executable, "-P", "-m", "intentnet.tools.process_trees", str(child)]
            self._watcher = None
            with suppress(OSError):  # The child is at work by now, so its call must not count as failed.
                self._watcher = subprocess.Popen(
                    ["/bin/sh", "-c", 'read line; exec "$@"', "intentnet-lifeline", *ending],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )

        def close(self) -> None:
            if self._watcher:
                with self._watcher:
                    self._watcher.kill()
