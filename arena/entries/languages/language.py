"""Define the base class of the languages, and the helpers that they share."""

import os
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from subprocess import DEVNULL

from arena.common.limits import Limits
from arena.entries.contents import Member
from arena.entries.entry import Manifest

Files = Mapping[str, Member]
"""The files that an entry's author wrote, by path, without tests and third-party libraries."""

_MAX_SOURCES_READ = 300
_MAX_BYTES_READ = 200_000


@dataclass(frozen=True)
class Toolchain:
    """A language as it is installed on this machine."""

    paths: list[str] = field(default_factory=list)
    """The paths that a sandbox must show besides the system's folders."""
    commands: dict[str, str] = field(default_factory=dict)
    """Maps a command's first word to the program to run for it."""
    environment: dict[str, str] = field(default_factory=dict)
    folder: str = ""
    """The folder of the real programs, if PATH finds only a proxy such as rustup."""
    version: str = ""
    trusted: bool = True
    """Whether its programs may run outside a sandbox."""
    expected_folders: Sequence[str] = ()
    """Folders that the toolchain warns about if missing. A sandbox may show them empty."""


class Language(ABC):
    name: str
    title: str
    aliases: tuple[str, ...] = ()
    suffixes: tuple[str, ...]
    compiled = True
    """Whether bots need a build. If not, a single file is a whole entry."""
    main_file: str
    """The name of the starter's main file."""
    main_pattern: bytes
    """A pattern that only the source of a program's main file matches."""
    project: str = ""
    """A pattern for the name of a file that tells the language's tools what to build."""
    programs: tuple[str, ...]
    """The programs that must be installed. Installing the first provides the others."""
    windows_package = ""
    """What to install on Windows, if that is not named after the first program."""
    prefix_parts: tuple[str, ...] = (
        "bin",
        "lib",
        "lib64",
        "libexec",
        "conf",
        "release",
        "pyvenv.cfg",
    )
    """Globs for the install prefix's needed parts. The prefix may be a private home folder."""
    etc_patterns: tuple[str, ...] = ()
    """Patterns for what its programs read in /etc."""
    offline_environment: Mapping[str, str] = {}
    """Environment variables that stop the tools from waiting for the unavailable network."""
    build_path_pattern: bytes = b""
    """If builds record their folder's path, a pattern for source that makes any use of it."""
    marker_files: tuple[str, ...] = ()
    """Empty files to create in a build's home, without which its tools would write to /tmp."""

    @abstractmethod
    def manifest(self, main: str, files: Files) -> Manifest:
        """Return how to build and start the program of this main file or project."""

    def sources(self, files: Files) -> list[str]:
        """Return this language's source files, the least deeply nested first."""
        own = (path for path in files if PurePath(path).suffix.lower() in self.suffixes)
        return sorted(own, key=lambda path: (path.count("/"), path))

    def mains(self, files: Files) -> list[str]:
        """Return the sources that start a program."""
        sources = self.sources(files)[:_MAX_SOURCES_READ]
        starts = re.compile(self.main_pattern).search
        return [path for path in sources if starts(files[path].head(), 0, _MAX_BYTES_READ)]

    def projects(self, files: Files) -> list[str]:
        paths = [path for path in files if self.project and PurePath(path).match(self.project)]
        return paths[:_MAX_SOURCES_READ]

    def linked(self, main: str, files: Files) -> list[str]:
        """Return the main file, and the sources that are not programs themselves."""
        others = {main, *self.mains(files)}
        return [operand(p) for p in (main, *(p for p in self.sources(files) if p not in others))]

    def locate(self) -> Toolchain:
        """Find the toolchain on this machine."""
        programs = [os.path.abspath(path) for path in map(shutil.which, self.programs) if path]
        prefixes = [str(Path(program).resolve().parent.parent) for program in programs]
        settings = [
            str(path) for pattern in self.etc_patterns for path in Path("/etc").glob(pattern)
        ]
        return Toolchain(self.installation(programs, prefixes) + settings)

    def installation(self, programs: Sequence[str], prefixes: Sequence[str]) -> list[str]:
        """Return the needed parts of these prefixes, and each program's chain of symlinks."""
        paths = [
            str(p) for root in prefixes for part in self.prefix_parts for p in Path(root).glob(part)
        ]
        for program in programs:
            hops = [program]
            while os.path.islink(hops[-1]) and len(hops) < 40:
                folder = os.path.dirname(hops[-1])
                hops.append(os.path.normpath(os.path.join(folder, os.readlink(hops[-1]))))
            paths += hops
        return paths

    def environment(self, limits: Limits) -> dict[str, str]:
        """Return this language's variables. Every bot gets them: a script may run any language."""
        return {}

    @property
    def to_install(self) -> str:
        return (sys.platform == "win32" and self.windows_package) or self.programs[0]

    def adapt_command(self, command: Sequence[str]) -> Sequence[str]:
        """Rewrite a command as this system's tools need it."""
        return command

    def adapt_sources(self, folder: Path, build: Sequence[str], toolchain: Toolchain) -> None:  # noqa: B027
        """Fit the working copy to this machine's toolchain before it is built."""


def operand(path: str) -> str:
    """Return a path in a form that no program mistakes for an option or an @file."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def executable_name(files: Files) -> str:
    """Return a name for the built program that no folder of the entry has."""
    return "bot.out" if any(path.startswith("bot/") for path in files) else "bot"


def read_output(argv: Sequence[str]) -> bytes:
    """Run a trusted program and return its stdout. Raise if it fails or takes over a minute."""
    return subprocess.check_output(argv, stdin=DEVNULL, stderr=DEVNULL, timeout=60, cwd="/")


def query(program: str, usual_folders: Sequence[str], *arguments: str) -> str:
    """Run an installed program and return its output, or "" if it is missing or fails.

    The `usual_folders` are searched after PATH, since installers don't add them to it.
    """
    usual = (os.path.expandvars(os.path.expanduser(folder)) for folder in usual_folders)
    for folders in (os.get_exec_path(), usual):
        if path := shutil.which(program, path=os.pathsep.join(filter(os.path.isabs, folders))):
            with suppress(subprocess.SubprocessError, OSError):
                return os.fsdecode(read_output([path, *arguments])).strip()
    return ""
