"""usage: terminal.py COMMAND...

Runs a command on a terminal of its own, types Ctrl-C once it says "ready", and passes on its
output and status.
"""
import contextlib
import os
import pty
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])

shown = b""
with contextlib.suppress(OSError):  # EIO, once the other side is closed
    while b"ready" not in shown:
        shown += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    while True:
        shown += os.read(terminal, 4096)
sys.stdout.buffer.write(shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
