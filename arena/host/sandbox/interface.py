"""Define the interface that every sandbox implements. docs/security.md says what each stops."""

import os
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from arena.common.guards import Gaps
from arena.common.limits import SCRATCH, Limits
from arena.host.os import Isolation

PACKAGES = "site-packages"
"""An empty folder in the SDK's copy, on which a sandbox can mount a program's packages."""


class Unavailable(Exception):
    """This machine can't run a sandbox. The message explains why, and how to fix it."""


class Program(Struct, frozen=True):
    """A command in a bot's folder, ready to start."""

    folder: str
    command: tuple[str, ...]
    environment: dict[str, str]
    """The variables that the program gets in addition to the sandbox's own."""
    options: dict[str, Any] = {}
    handles: tuple[int, ...] = ()
    """The descriptors that the program inherits in addition to its three pipes."""
    packages: str = ""
    """The folder of the program's own Python packages, if it has any."""
    file_count: int = 0
    """The number of files and folders that the program was installed with."""
    marker_files: tuple[str, ...] = ()
    """Empty files that the program needs in its home folder, if it can't write to /tmp."""
    stdout_to_stderr: bool = False
    """Whether the program's stdout is its stderr pipe, which keeps all its output in order."""

    def environment_with(self, scratch: str) -> dict[str, str]:
        return {key: value.replace(SCRATCH, scratch) for key, value in self.environment.items()}


class Launch(NamedTuple):
    """The command that starts a program in a sandbox. The caller must clean up its `isolation`."""

    program: Program
    argv: list[str]
    environment: dict[str, str]
    folder_inside: str
    """The path of the program's folder as seen inside the sandbox."""
    isolation: Isolation


class Sandbox(Struct, frozen=True, tag=True):
    """The base class of the sandboxes, which turn a `Program` into a `Launch`."""

    sdk: str
    """The folder of the SDK's copy."""
    search_path: tuple[str, ...]
    has_fixed_folder_path: ClassVar[bool] = False
    """Whether a program sees its folder at one fixed path, wherever the folder really is."""

    def known_gaps(self) -> Gaps:
        """Return the guards missing from this sandbox here. The guard probe tests the rest."""
        raise NotImplementedError

    def path_inside(self, folder: str) -> str:
        """Return the path at which a program sees its own folder."""
        return os.path.realpath(folder)

    def new_user(self) -> int | None:
        """Return a user id for one program, or None if programs run as the current user."""
        return None

    @property
    def needs_world_readable_files(self) -> bool:
        """Whether a program can read only the files that all users can."""
        return False

    def launch(self, program: Program, limits: Limits) -> Launch:
        return self.wrap(self.new_user(), program, limits, writable=False)

    def wrap(self, user: int | None, program: Program, limits: Limits, writable: bool) -> Launch:
        """Return the launch for `user`. A build's folder is `writable`, and owned by that user."""
        raise NotImplementedError

    @property
    def path_variable(self) -> str:
        return os.pathsep.join(self.search_path)
