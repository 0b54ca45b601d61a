"""What every sandbox can do. docs/security.md says what each one stops."""

import os
from typing import Any, NamedTuple

from msgspec import Struct

from arena.common.guards import Gaps
from arena.common.limits import SCRATCH, Limits
from arena.host.os import Enclosure

PACKAGES = "site-packages"
"""An empty folder in the SDK's copy, at which a sandbox can show a program's packages."""


class Unavailable(Exception):
    """Why this machine can't have a sandbox, and how to get it."""


class Program(Struct, frozen=True):
    """A command in a bot's folder, ready to start."""

    folder: str
    command: tuple[str, ...]
    environment: dict[str, str]
    """What it gets beside the sandbox's own."""
    options: dict[str, Any] = {}
    handles: tuple[int, ...] = ()
    """What it inherits beside its three pipes."""
    packages: str = ""
    """The folder of its own Python packages, if it has any."""
    names: int = 0
    """How many files and folders it was installed with."""
    marks: tuple[str, ...] = ()
    """Empty files that it needs in its home, if it can't write to /tmp."""

    def environment_with(self, scratch: str) -> dict[str, str]:
        return {key: value.replace(SCRATCH, scratch) for key, value in self.environment.items()}


class Launch(NamedTuple):
    """A program inside a sandbox. Whoever starts it must remove what its enclosure names."""

    program: Program
    argv: list[str]
    environment: dict[str, str]
    folder_inside: str
    """What the program takes its own folder to be."""
    enclosure: Enclosure


class Sandbox(Struct, frozen=True, tag=True):
    sdk: str
    """The folder of the SDK's copy."""
    search_path: tuple[str, ...]

    def known_gaps(self) -> Gaps:
        """The guards that it does not give here. It claims the rest, and a trial tests that."""
        raise NotImplementedError

    def new_user(self) -> int | None:
        """An id for one program, if programs don't run as this user."""
        return None

    @property
    def reads_as_other(self) -> bool:
        """True if a program can read only the files that are open to all users."""
        return False

    @property
    def hides_the_path(self) -> bool:
        """True if a program's folder has the same path for it wherever it lies."""
        return False

    def launch(self, program: Program, limits: Limits) -> Launch:
        raise NotImplementedError

    def launch_build(self, program: Program, limits: Limits, user: int | None) -> Launch:
        """Lets the program write to its folder, which has been given to this `new_user`."""
        return self.launch(program, limits)

    @property
    def path_variable(self) -> str:
        return os.pathsep.join(self.search_path)
