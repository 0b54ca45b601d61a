"""Pipes that hold more than one read returns, as on Linux with large memory pages."""

from helpers import wait_for

from arena.common.limits import Limits
from arena.host.process import ProcessManager

SCRIPT = """
import fcntl, os
fcntl.fcntl(2, fcntl.F_SETPIPE_SZ, 256 * 1024)
os.write(2, b"warning\\n" * 25_000 + b"the cause")
"""


def test_the_last_line_of_a_process_that_has_ended_is_logged(unsandboxed, tmp_path):
    program = unsandboxed.program(tmp_path, ["python", "-c", SCRIPT], Limits())
    with ProcessManager() as manager:
        process = manager.start(unsandboxed.sandbox.launch(program, Limits()))
        wait_for(lambda: process.child.exit_code() is not None)
        assert process.has_ended()
    assert process.output.last_lines().endswith("warning\nthe cause")
