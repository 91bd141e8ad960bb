"""A program that runs an MCP server's command, and leaves none of its processes behind.

The SDK starts it as the leader of a new process group. It ends that group when the server exits or
qd-arena is gone, so neither a server's own children nor a hung server outlive a killed run.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

_POLL_SECONDS = 0.1


def supervise(parent: int, command: list[str]) -> None:
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    while server.poll() is None and os.getppid() == parent:
        with suppress(subprocess.TimeoutExpired):
            server.wait(_POLL_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    supervise(int(sys.argv[1]), sys.argv[2:])
