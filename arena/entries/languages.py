"""The languages that arena knows: how to recognise, build, mount and start a bot in each.

Any other language works through a bot.yaml, with what the system's own folders hold.
"""

import json
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from arena.entries.entry import Manifest
from arena.errors import InputError, did_you_mean
from arena.limits import Limits
from arena.text import one_line

# Never the prefix itself: it may be a home folder or a project, with anything in it.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "conf", "release", "pyvenv.cfg")


@dataclass(frozen=True)
class Toolchain:
    """A language as it is installed on this machine."""

    paths: list[str] = field(default_factory=list)
    """What a sandbox must show beside the system's folders."""
    commands: dict[str, str] = field(default_factory=dict)
    """The programs that a command's first word stands for."""
    environment: dict[str, str] = field(default_factory=dict)


class Language(ABC):
    name: str
    title: str
    nicknames: tuple[str, ...] = ()
    suffixes: tuple[str, ...]
    compiled = False
    """If not, a lone file is a whole entry."""
    main_file: str
    """The starter's."""
    programs: tuple[str, ...]
    """What it needs to be installed. The first implies the others."""
    settings: tuple[str, ...] = ()
    """Patterns for what its programs read in /etc."""

    @abstractmethod
    def manifest(self, sources: Sequence[str]) -> Manifest:
        """How to build and start these files, the first of which is the main one."""

    def locate(self, chosen: str | None) -> Toolchain:
        """`chosen` is the program that the config names for this language, if it names one."""
        found = [os.path.abspath(path) for path in map(shutil.which, self.programs) if path]
        prefixes = [str(Path(program).resolve().parent.parent) for program in found]
        settings = [str(path) for pattern in self.settings for path in Path("/etc").glob(pattern)]
        return Toolchain(_installation(found, prefixes) + settings)

    def environment(self, limits: Limits, lone_file: bool) -> dict[str, str]:
        """Every bot gets every language's, since a script may start any of them."""
        return {}


class Python(Language):
    name, title, nicknames = "python", "Python", ("py", "python3")
    suffixes, main_file, programs = (".py",), "bot.py", ("python", "python3")
    _QUESTION = (
        "import json, site, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, "
        "site.getuserbase(), site.getusersitepackages() if site.ENABLE_USER_SITE else '']))"
    )

    def manifest(self, sources: Sequence[str]) -> Manifest:
        return Manifest(("python", sources[0]))

    def locate(self, chosen: str | None) -> Toolchain:
        try:
            answer = subprocess.run(
                [chosen or sys.executable, "-E", "-c", self._QUESTION],
                stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True, cwd="/",
            )  # fmt: skip
            facts = json.loads(answer.stdout.splitlines()[-1])
            executable, prefix, base_prefix, user_base, user_packages = facts
        except (subprocess.SubprocessError, ValueError, IndexError, TypeError, OSError) as error:
            if not chosen and isinstance(error, OSError):
                raise
            raise InputError(
                f"python: {one_line(chosen or sys.executable)} does not run as Python 3. Give the "
                "path of an interpreter, such as .venv/bin/python."
            ) from None
        return Toolchain(
            [*_installation([executable], [prefix, base_prefix]), user_packages],
            dict.fromkeys(self.programs, executable),
            # So that what `pip install --user` put there is found from a sandbox's other home.
            {"PYTHONUSERBASE": user_base},
        )

    def environment(self, limits: Limits, lone_file: bool) -> dict[str, str]:
        return {
            # A lone file has nothing to import, and may be called random.py or json.py.
            "PYTHONSAFEPATH": "1" if lone_file else "",
            # Otherwise a forgotten breakpoint() would take the protocol for its commands.
            "PYTHONBREAKPOINT": "0",
            "PYTHONUNBUFFERED": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
        }


class JavaScript(Language):
    name, title, nicknames = "javascript", "JavaScript", ("js", "node")
    suffixes, main_file, programs = (".js", ".mjs", ".cjs"), "bot.js", ("node",)

    def manifest(self, sources: Sequence[str]) -> Manifest:
        return Manifest(("node", sources[0]))

    def environment(self, limits: Limits, lone_file: bool) -> dict[str, str]:
        """Node sizes its heap by the machine's memory unless it is told less."""
        return {"NODE_OPTIONS": f"--max-old-space-size={max(16, limits.memory_mb * 7 // 10)}"}


class C(Language):
    name, title, compiled = "c", "C", True
    suffixes, main_file, programs = (".c",), "bot.c", ("cc",)

    def manifest(self, sources: Sequence[str]) -> Manifest:
        return Manifest(("./bot",), ("cc", "-O2", "-o", "bot", *sources, "-lm"))

    def locate(self, chosen: str | None) -> Toolchain:
        """The system's compiler lies in the system's folders."""
        return Toolchain()


class Java(Language):
    name, title, compiled = "java", "Java", True
    suffixes, main_file, programs = (".java",), "Bot.java", ("javac", "java")
    settings = ("java*", "crypto-policies")

    def manifest(self, sources: Sequence[str]) -> Manifest:
        run = "java", "-XX:+UseSerialGC", "-cp", ".", PurePath(sources[0]).stem
        return Manifest(run, ("javac", *sources))

    def environment(self, limits: Limits, lone_file: bool) -> dict[str, str]:
        """Java sizes its heap by the machine's memory unless it is told less."""
        heap_mb = max(16, limits.memory_mb * 6 // 10)
        return {"JAVA_TOOL_OPTIONS": f"-Xmx{heap_mb}m -XX:-UsePerfData"}


PYTHON = Python()
LANGUAGES: tuple[Language, ...] = (PYTHON, JavaScript(), C(), Java())


def called(word: str) -> Language:
    for language in LANGUAGES:
        if word.lower() in (language.name, *language.nicknames):
            return language
    *names, last = (language.name for language in LANGUAGES)
    hint = did_you_mean(word.lower(), [*names, last])
    raise InputError(f"--lang must be {', '.join(names)} or {last}.{hint}")


def of_script(name: str) -> Language | None:
    """The language that runs a file of this name as it is."""
    suffix = PurePath(name).suffix.lower()
    return next((each for each in LANGUAGES if suffix in each.suffixes and not each.compiled), None)


def _installation(programs: Sequence[str], prefixes: Sequence[str]) -> list[str]:
    """The parts of these prefixes, and the programs with each link on the way to their files."""
    paths = [os.path.join(prefix, part) for prefix in prefixes for part in _PREFIX_PARTS]
    for program in programs:
        hops = [program]
        while os.path.islink(hops[-1]) and len(hops) < 40:
            folder = os.path.dirname(hops[-1])
            hops.append(os.path.normpath(os.path.join(folder, os.readlink(hops[-1]))))
        paths += hops
    return paths
