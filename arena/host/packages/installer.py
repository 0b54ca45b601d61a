"""Run uv on sanitised requirements, allowing only wheels, so that no package's code runs."""

import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

from arena.common.text import one_line
from arena.entries.languages import Toolchain

_TIMEOUT_S = 1800
_POLL_S = 0.2
_INDEXES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
# Pass only these UV_ variables on: the others could allow builds or add requirements files.
_NETWORK_VARIABLE = re.compile("UV_(INDEX_|HTTP_|OFFLINE|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST)")
_LIST_INSTALLED = (
    "import importlib.metadata, pkgutil; "
    "print(*(each.name for each in pkgutil.iter_modules()), "
    "*getattr(importlib.metadata, 'packages_distributions', dict)())"
)
_UNREACHABLE = re.compile(
    "error sending request|Request failed|server error|timed out|network timeout|network was "
    "disabled|connectivity is disabled|could not be queried|Too Many Requests|os error",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"client error \((?!404|429)")

_Poll = Callable[[], None]
"""A callback that is called while uv runs, and may raise to end it."""


class Wheel(NamedTuple):
    size: int
    """The size of the download, or 0 if the index does not report it."""
    hashes: tuple[str, ...]
    """The hash of each file that the index has for this version."""


class NotInstalled(Exception):
    """Installing failed. The message follows "Its packages are not installed: "."""


class NoSolution(NotInstalled):
    """The index has no usable wheels that meet the requirements."""

    status = ""
    """The HTTP status with which the index refused, if uv names one."""


class Unreachable(NotInstalled):
    """The index or the cache can't be used, which is this machine's fault and not the entry's."""


class IndexRefused(Unreachable):
    """The index responds but refuses the request. It may still serve another entry's packages."""


class Installer:
    def __init__(self, python: Toolchain, index: str | None) -> None:
        """Install for `python` from `index`: space-separated URLs, in order of preference.

        With no `index`, use the one that uv's or pip's variables name, or else PyPI.
        """
        self._is_trusted = python.trusted
        # uv runs the Python that it is given, outside any sandbox.
        self._python = (
            ["--python", python.commands["python"]]
            if python.trusted
            else ["--python", sys.executable, "--python-version", python.version]
        )
        self.indexes = {key: os.environ[key] for key in _INDEXES if os.environ.get(key)}
        self._preferred: list[str] = []
        if index:
            *self._preferred, last = index.split()
            self.indexes = {"UV_DEFAULT_INDEX": last}
            if self._preferred:
                # By default, uv would not try a later index for a version that the first lacks.
                self.indexes["UV_INDEX_STRATEGY"] = "unsafe-first-match"
                self.indexes["UV_INDEX"] = " ".join(self._preferred)
        elif not self.indexes and (pip_index := os.environ.get("PIP_INDEX_URL")):
            self.indexes = {"UV_DEFAULT_INDEX": pip_index}

    @cached_property
    def installed_modules(self) -> set[str]:
        """The top-level modules of the bots' Python, if it is trusted to run."""
        if not self._is_trusted:
            return set()
        result = subprocess.run(
            [self._python[1], "-E", "-c", _LIST_INSTALLED],
            cwd="/", stdin=subprocess.DEVNULL, capture_output=True, errors="replace",
        )  # fmt: skip
        return set(result.stdout.split())

    def resolve(self, lines: Sequence[str], cache: Path, poll: _Poll) -> dict[str, Wheel]:
        """Return every package that is needed, by `name==version`."""
        args = ["compile", "--format", "pylock.toml", "--cache-dir", str(cache), "-"]
        stdout = self._run(args, "\n".join(lines), poll, self.indexes)
        wheels = {}
        for package in tomllib.loads(stdout).get("packages", []):
            size = min(file.get("size", 0) for file in package["wheels"])
            hashes = (h for file in package["wheels"] for h in file.get("hashes", {}).values())
            wheels[f"{package['name']}=={package['version']}"] = Wheel(size, tuple(sorted(hashes)))
        return wheels

    def require_working_index(self, names: Sequence[str], cache: Path, poll: _Poll) -> None:
        """Raise Unreachable unless each index has a wheel for one of these packages.

        A wrong address, a firewall and a sign-in page all look like an index that is missing every
        requested package.
        """
        main = self.indexes.get("UV_DEFAULT_INDEX")
        addresses = [*self._preferred, main]
        for number, address in enumerate(addresses, start=1):
            indexes = {"UV_DEFAULT_INDEX": address} if address else self.indexes
            problem = "has no packages"
            for name in names:
                try:
                    self._run(["compile", "--cache-dir", str(cache), "-"], name, poll, indexes)
                    break
                except NoSolution as error:
                    problem = f"answers {error.status}" if error.status else "has no packages"
            else:
                which = f" at place {number} of the list" if self._preferred else ""
                raise IndexRefused(
                    f"the package index{which} {problem}, even when asked for pip or numpy. "
                    "Check `package_index`, and whether this machine's network needs a proxy or a "
                    "sign-in."
                )

    def unpack(self, pin: str, target: Path, cache: Path, poll: _Poll) -> None:
        """Install one package into `target`, with its bytecode.

        In a target, unlike in a virtual environment, a wheel's .pth file does not run.
        """
        args = ["install", "--no-deps", "--compile-bytecode", "--link-mode", "hardlink"]
        args += ["--cache-dir", str(cache), "--target", str(target), "--", pin]
        try:
            self._run(args, "", poll, self.indexes)
        except NoSolution as error:
            # The index has offered this very version, so the entry is not to blame.
            raise Unreachable(f"{pin} could not be fetched. {error}") from None

    def _run(self, args: list[str], stdin: str, poll: _Poll, indexes: dict[str, str]) -> str:
        safe = ["--no-config", "--only-binary", ":all:", "--no-python-downloads", "--color=never"]
        argv = [find_uv_bin(), "pip", args[0], *safe, *self._python, *args[1:]]
        environment = {"UV_HTTP_RETRIES": "1", "UV_NO_WRAP": "1"} | {
            key: value
            for key, value in os.environ.items()
            if key not in _INDEXES
            and (_NETWORK_VARIABLE.match(key) or not key.startswith(("UV_", "PYTHON")))
        }
        with (
            tempfile.TemporaryDirectory(prefix="arena-") as empty,
            subprocess.Popen(
                argv, cwd=empty, env=environment | indexes, encoding="utf-8", errors="replace",
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            ) as process,
        ):  # fmt: skip
            try:
                stdout, stderr = _wait_for_output(process, stdin, poll)
            finally:
                process.kill()
        if process.returncode:
            raise _parse_error(stderr)
        return stdout


def _wait_for_output(
    process: "subprocess.Popen[str]", stdin: str | None, poll: _Poll
) -> tuple[str, str]:
    deadline = time.monotonic() + _TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(stdin, _POLL_S)
        stdin = None
        poll()
    raise _parse_error(f"It timed out after {_TIMEOUT_S // 60} minutes")


def _parse_error(stderr: str) -> NotInstalled:
    stderr = re.sub(r"//[^/\s]*@", "//", " ".join(re.sub("[×╰─▶├│]", " ", stderr).split()))
    if (refused := _REFUSED.search(stderr)) or _UNREACHABLE.search(stderr):
        detail = one_line(re.split("Caused by: |cause: ", stderr)[-1], 120)
        return (IndexRefused if refused else Unreachable)(
            f"the package index can't be reached ({detail}). If this machine is offline, connect "
            "it; otherwise check `package_index`."
        )
    because = stderr[max(0, stderr.find("Because")) :].partition(" hint:")[0]
    error = NoSolution(f"uv says: {one_line(because, 300)}")
    error.status = "403 Forbidden" * ("403 Forbidden" in stderr)
    return error
