"""No sandbox at all: a bot is watched, but can do all that its user can."""

import os

from arena.guards import METERS, PROMISES, Gaps, Guard
from arena.host.os import Enclosure, announcing, is_root
from arena.host.sandbox.interface import Launch, Program, Sandbox
from arena.limits import Limits


class Unconfined(Sandbox, frozen=True):
    reason: str

    def __str__(self) -> str:
        return "none"

    def known_gaps(self) -> Gaps:
        free = METERS | PROMISES | (set() if is_root() else {Guard.NOT_ROOT})
        return {guard: "There is no sandbox." for guard in Guard if guard not in free}

    def launch(self, program: Program, limits: Limits) -> Launch:
        packages = os.pathsep.join(
            filter(None, [self.sdk, program.packages, os.environ.get("PYTHONPATH")])
        )
        own = {"PATH": self.path_variable, "PYTHONPATH": packages}
        environment = dict(os.environ) | own | program.environment_with("/tmp")
        argv = announcing(program.command, limits.stack_mb)
        return Launch(program, argv, environment, program.folder, Enclosure())
