"""No sandbox at all: a bot is watched, but can do all that its user can."""

import os
import sys

from arena.common.guards import METERS, PROMISES, Gaps, Guard
from arena.common.limits import Limits
from arena.host.os import announcing, bare_enclosure, is_root, temporary_folder
from arena.host.sandbox.interface import Launch, Program, Sandbox

_ON_WINDOWS: dict[str, str] = {
    # Each bot's job gives these.
    **dict.fromkeys([Guard.CHILDREN, Guard.FORK_BOMB, Guard.MEMORY_SPIKE], ""),
    Guard.BUSY_CORE: "Windows does not count that time, so keep the machine idle while bots play.",
    Guard.STACK: "On Windows a program's own file says what stack it has, often 1 or 2 MB.",
}


class Unconfined(Sandbox, frozen=True):
    reason: str

    def __str__(self) -> str:
        return "none"

    def known_gaps(self) -> Gaps:
        free = METERS | PROMISES | (set() if is_root() else {Guard.NOT_ROOT})
        gaps = {str(guard): "There is no sandbox." for guard in Guard if guard not in free}
        return gaps | _ON_WINDOWS if sys.platform == "win32" else gaps

    def launch(self, program: Program, limits: Limits) -> Launch:
        packages = os.pathsep.join(
            filter(None, [self.sdk, program.packages, os.environ.get("PYTHONPATH")])
        )
        own = {"PATH": self.path_variable, "PYTHONPATH": packages}
        scratch = temporary_folder()
        environment = (
            {"TMPDIR": scratch} | dict(os.environ) | own | program.environment_with(scratch)
        )
        argv = announcing(program.command, limits.stack_mb)
        return Launch(program, argv, environment, program.folder, bare_enclosure(limits))
