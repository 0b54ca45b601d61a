"""Finds the files that Python, Node and Java need, wherever they are installed."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InputError
from arena.text import one_line

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
_SYSTEM_SETTINGS = ("ld.so.*", "alternatives", "java*", "crypto-policies", "ssl/openssl.cnf")
# Never the prefix itself: it may be a home folder or a project, with anything in it.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "conf", "release", "pyvenv.cfg")
_QUESTION = (
    "import json, site, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, "
    "site.getusersitepackages() if site.ENABLE_USER_SITE else '']))"
)


@dataclass(frozen=True)
class Runtimes:
    python: str
    user_packages: str
    """Where `pip install --user` has put packages for that Python, if anywhere."""
    paths: tuple[str, ...]
    """What to show beside the system folders."""


def find(python: str | None) -> Runtimes:
    executable, prefix, base_prefix, user_packages = _ask(python or sys.executable)
    user_packages = user_packages if os.path.isdir(user_packages) else ""
    prefixes = [prefix, base_prefix]
    programs = [executable]
    for name in ("node", "java", "javac"):
        if program := shutil.which(name):
            programs.append(os.path.abspath(program))
            prefixes.append(str(Path(program).resolve().parent.parent))
    paths = [os.path.join(each, part) for each in prefixes for part in _PREFIX_PARTS]
    paths += [str(path) for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    paths += [hop for program in programs for hop in _hops(program)]
    paths.append(user_packages)
    return Runtimes(executable, user_packages, tuple(filter(os.path.exists, paths)))


def _ask(python: str) -> list[str]:
    try:
        answer = subprocess.run(
            [python, "-E", "-c", _QUESTION], capture_output=True, timeout=60, check=True, cwd="/",
            stdin=subprocess.DEVNULL,
        )  # fmt: skip
        executable, prefix, base_prefix, user_packages = json.loads(answer.stdout.splitlines()[-1])
    except (subprocess.SubprocessError, ValueError, IndexError, TypeError, OSError) as error:
        if python == sys.executable and isinstance(error, OSError):
            raise
        raise InputError(
            f"python: {one_line(python)} does not run as Python 3. Give the path of an "
            "interpreter, such as .venv/bin/python."
        ) from None
    return [executable, prefix, base_prefix, user_packages]


def _hops(path: str) -> list[str]:
    """A program and each link on the way to its file."""
    hops = [path]
    while os.path.islink(hops[-1]) and len(hops) < 40:
        folder = os.path.dirname(hops[-1])
        hops.append(os.path.normpath(os.path.join(folder, os.readlink(hops[-1]))))
    return hops
