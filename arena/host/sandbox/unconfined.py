"""Run programs with no sandbox: a bot is measured, but can do all that its user can."""

import os
import sys

from arena.common.guards import CAPACITY_GUARDS, MEASUREMENT_GUARDS, Gaps, Guard
from arena.common.limits import Limits
from arena.host.os import children, is_root
from arena.host.sandbox.interface import Launch, Program, Sandbox

_WINDOWS_GAPS: dict[str, str] = {
    # Each bot's job provides these guards.
    **dict.fromkeys([Guard.CHILDREN, Guard.FORK_BOMB, Guard.MEMORY_SPIKE], ""),
    Guard.BUSY_CORE: "Windows does not count that time, so keep the machine idle while bots play.",
    Guard.STACK: "On Windows a program's own file says what stack it has, often 1 or 2 MB.",
}


class Unconfined(Sandbox, frozen=True):
    reason: str

    def __str__(self) -> str:
        return "none"

    def known_gaps(self) -> Gaps:
        provided = MEASUREMENT_GUARDS | CAPACITY_GUARDS | (set() if is_root() else {Guard.NOT_ROOT})
        gaps = {str(guard): "There is no sandbox." for guard in Guard if guard not in provided}
        return gaps | _WINDOWS_GAPS if sys.platform == "win32" else gaps

    def wrap(self, user: int | None, program: Program, limits: Limits, writable: bool) -> Launch:
        packages = filter(None, [self.sdk, program.packages, os.environ.get("PYTHONPATH")])
        paths = {"PATH": self.path_variable, "PYTHONPATH": os.pathsep.join(packages)}
        scratch = children.temporary_folder()
        environment = {"TMPDIR": scratch, **os.environ, **paths} | program.environment_with(scratch)
        argv = children.wrap_command(program.command, limits.stack_mb, program.stdout_to_stderr)
        isolation = children.unconfined_isolation(limits)
        return Launch(program, argv, environment, program.folder, isolation)
