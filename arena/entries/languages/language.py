"""What every language must say, and what most of them share."""

import os
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from arena.common.limits import Limits
from arena.entries.contents import Member
from arena.entries.entry import Manifest

Files = Mapping[str, Member]
"""By path: the files that an entry's author wrote, less tests and other people's libraries."""

_MOST_SOURCES_READ = 300
_MOST_BYTES_READ = 200_000


@dataclass(frozen=True)
class Toolchain:
    """A language as it is installed on this machine."""

    paths: list[str] = field(default_factory=list)
    """What a sandbox must show beside the system's folders."""
    commands: dict[str, str] = field(default_factory=dict)
    """The programs that a command's first word stands for."""
    environment: dict[str, str] = field(default_factory=dict)
    folder: str = ""
    """Where its real programs lie, if what PATH finds is only a go-between, such as rustup."""
    version: str = ""
    trusted: bool = True
    """If not, its programs may run only in a sandbox."""
    expected: Sequence[str] = ()
    """Folders that it warns about if they are missing. A sandbox may show them empty."""


class Language(ABC):
    name: str
    title: str
    nicknames: tuple[str, ...] = ()
    suffixes: tuple[str, ...]
    compiled = True
    """If not, a lone file is a whole entry."""
    main_file: str
    """The starter's."""
    start: bytes
    """A pattern that only the source of a program's main file matches."""
    project: str = ""
    """A pattern for the name of a file that tells the language's tools what to build."""
    programs: tuple[str, ...]
    """What it needs to be installed. The first implies the others."""
    for_windows = ""
    """What to install there, where that is not called as its first program is."""
    parts: tuple[str, ...] = ("bin", "lib", "lib64", "libexec", "conf", "release", "pyvenv.cfg")
    """Patterns for what it needs of its prefix, which may be a home folder with anything in it."""
    settings: tuple[str, ...] = ()
    """Patterns for what its programs read in /etc."""
    offline: Mapping[str, str] = {}
    """The environment in which its tools don't wait for a network that they can't have."""
    marks: tuple[str, ...] = ()
    """Empty files in a build's home, with which its tools keep out of /tmp."""

    @abstractmethod
    def manifest(self, main: str, files: Files) -> Manifest:
        """How to build and start the program of this main file or project."""

    def sources(self, files: Files) -> list[str]:
        """Those at the top come first."""
        own = (path for path in files if PurePath(path).suffix.lower() in self.suffixes)
        return sorted(own, key=lambda path: (path.count("/"), path))

    def mains(self, files: Files) -> list[str]:
        """The sources that start a program."""
        sources = self.sources(files)[:_MOST_SOURCES_READ]
        starts = re.compile(self.start).search
        return [path for path in sources if starts(files[path].head(), 0, _MOST_BYTES_READ)]

    def projects(self, files: Files) -> list[str]:
        found = [path for path in files if self.project and PurePath(path).match(self.project)]
        return found[:_MOST_SOURCES_READ]

    def linked(self, main: str, files: Files) -> list[str]:
        """The main file, and the sources that are no programs of their own."""
        others = {main, *self.mains(files)}
        return [operand(p) for p in (main, *(p for p in self.sources(files) if p not in others))]

    def locate(self, chosen: str | None) -> Toolchain:
        """`chosen` is the program that the config names for this language, if it names one."""
        found = [os.path.abspath(path) for path in map(shutil.which, self.programs) if path]
        prefixes = [str(Path(program).resolve().parent.parent) for program in found]
        settings = [str(path) for pattern in self.settings for path in Path("/etc").glob(pattern)]
        return Toolchain(self.installation(found, prefixes) + settings)

    def installation(self, programs: Sequence[str], prefixes: Sequence[str]) -> list[str]:
        """The parts of these prefixes, and the programs with each link on the way to them."""
        paths = [
            str(p) for prefix in prefixes for part in self.parts for p in Path(prefix).glob(part)
        ]
        for program in programs:
            hops = [program]
            while os.path.islink(hops[-1]) and len(hops) < 40:
                folder = os.path.dirname(hops[-1])
                hops.append(os.path.normpath(os.path.join(folder, os.readlink(hops[-1]))))
            paths += hops
        return paths

    def environment(self, limits: Limits) -> dict[str, str]:
        """Every bot gets every language's, since a script may start any of them."""
        return {}

    @property
    def to_install(self) -> str:
        return (sys.platform == "win32" and self.for_windows) or self.programs[0]

    def respelt(self, command: Sequence[str]) -> Sequence[str]:
        """A command as this system's tools need it."""
        return command

    def adapt(self, folder: Path, build: Sequence[str], toolchain: Toolchain) -> None:  # noqa: B027
        """Fits the working copy to this machine's toolchain before it is built."""


def operand(path: str) -> str:
    """So that no program takes it for a flag, or for a file of flags."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def output(files: Files) -> str:
    """A name for the built program that no folder has."""
    return "bot.out" if any(path.startswith("bot/") for path in files) else "bot"


def answer(program: str, usual_folders: Sequence[str], *question: str) -> str:
    """What an installed program prints; nothing if it is missing or fails.

    Installers leave it to the user to add the `usual_folders` to PATH.
    """
    usual = (os.path.expandvars(os.path.expanduser(folder)) for folder in usual_folders)
    for folders in (os.get_exec_path(), usual):
        if found := shutil.which(program, path=os.pathsep.join(filter(os.path.isabs, folders))):
            try:
                said = subprocess.run(
                    [found, *question],
                    stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True, cwd="/",
                )  # fmt: skip
            except (subprocess.SubprocessError, OSError):
                continue
            return os.fsdecode(said.stdout).strip()
    return ""
