"""What every sandbox can do, and which guards it gives. docs/security.md explains them."""

import os
from enum import Enum
from typing import Any, NamedTuple

from msgspec import Struct

from arena.limits import Limits

PACKAGES = "site-packages"
"""An empty folder in the SDK's copy, at which a sandbox can show a program's packages."""


class Guard(Enum):
    ISOLATION = "Files, network and other processes are out of reach"
    SCRATCH = "Scratch space is private and limited"
    SYSTEM_CALLS = "A bot stays on its core; risky system calls are refused"
    FORK_BOMB = "The kernel stops a fork bomb"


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


class Launch(NamedTuple):
    """A program inside a sandbox."""

    program: Program
    argv: list[str]
    environment: dict[str, str]
    guards: frozenset[Guard]
    folder_inside: str
    """What the program takes its own folder to be."""
    wrappers: int
    """The levels at the top of its process tree that are the sandbox's."""


class Sandbox(Struct, frozen=True, tag=True):
    sdk: str
    """The folder of the SDK's copy."""
    search_path: tuple[str, ...]

    @property
    def guards(self) -> frozenset[Guard]:
        raise NotImplementedError

    def new_user(self) -> int | None:
        """An id for one program, if programs run as users of their own."""
        return None

    def launch(self, program: Program, limits: Limits) -> Launch:
        raise NotImplementedError

    def launch_build(self, program: Program, limits: Limits, user: int | None) -> Launch:
        """Lets the program write to its folder, which has been given to this `new_user`."""
        return self.launch(program, limits)

    @property
    def path_variable(self) -> str:
        return os.pathsep.join(self.search_path)
