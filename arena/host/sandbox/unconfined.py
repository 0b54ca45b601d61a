"""No sandbox at all: a bot is watched, but can do all that its user can."""

import os

from arena.host.os import announcing
from arena.host.sandbox.interface import Guard, Launch, Program, Sandbox
from arena.limits import Limits


class Unconfined(Sandbox, frozen=True):
    reason: str

    @property
    def guards(self) -> frozenset[Guard]:
        return frozenset()

    def launch(self, program: Program, limits: Limits) -> Launch:
        packages = os.pathsep.join(
            filter(None, [self.sdk, program.packages, os.environ.get("PYTHONPATH")])
        )
        own = {"PATH": self.path_variable, "PYTHONPATH": packages}
        environment = dict(os.environ) | own | program.environment
        argv = announcing(program.command, limits.stack_mb)
        return Launch(program, argv, environment, self.guards, program.folder, 0)
