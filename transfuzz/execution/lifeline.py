"""Has the kernel end a child when we end, even by `kill -9`, and whatever the child is doing."""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any


class Tethered(subprocess.Popen[bytes]):
    """The child holds the reading end of a pipe, set to signal it when the writing end closes. We hold that.

    Unlike `PR_SET_PDEATHSIG`, this needs no code in the child, and reaches through a wrapper script. It
    takes Linux; elsewhere our children end when they next read from us.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        by: signal.Signals = signal.SIGKILL,
        pass_fds: Sequence[int] = (),
        **options: Any,
    ) -> None:
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        try:
            super().__init__(command, pass_fds=[theirs, *pass_fds], **options)
            if sys.platform == "linux":
                fcntl.fcntl(
                    theirs, fcntl.F_SETOWN, -self.pid if options.get("start_new_session") else self.pid
                )
                fcntl.fcntl(theirs, fcntl.F_SETSIG, by)
                fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
        except BaseException:
            self._lifeline.close()
            raise
        finally:
            os.close(theirs)

    def release(self) -> None:
        """To be called once it has ended."""
        self._lifeline.close()
