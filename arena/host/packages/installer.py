"""Runs uv, on names and versions that arena wrote. Only wheels, so that no package's code runs."""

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

_MOST_SECONDS = 1800
_POLL_S = 0.2
_INDEXES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
# uv's other variables could allow builds, or add files of requirements.
_ABOUT_THE_NETWORK = re.compile("UV_(INDEX_|HTTP_|OFFLINE|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST)")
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

Watch = Callable[[], None]
"""Is called while uv runs, and may raise to end it."""


class Wheel(NamedTuple):
    size: int
    """Of the download, or 0 if the index does not say."""
    hashes: tuple[str, ...]
    """Of each file that the index has for this version."""


class NotInstalled(Exception):
    """The message reads on from "Its packages are not installed: "."""


class NoSolution(NotInstalled):
    """The index has no usable wheels that meet the requirements."""

    status = ""
    """The HTTP status with which the index refused, if uv names one."""


class Unreachable(NotInstalled):
    """This machine's failure, and not the entry's."""


class IndexRefusal(Unreachable):
    """The index answers at once, but gives nothing. It may still serve another entry's packages."""


class Installer:
    def __init__(self, python: Toolchain, index: str | None) -> None:
        """`index` is one or more addresses with spaces between them, in order of preference.

        With none, it is the one that uv's or pip's variables name, or else PyPI.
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
        elif not self.indexes and (pips := os.environ.get("PIP_INDEX_URL")):
            self.indexes = {"UV_DEFAULT_INDEX": pips}

    @cached_property
    def installed(self) -> set[str]:
        """The top-level modules that the bots' Python has itself, if it may be asked."""
        if not self._is_trusted:
            return set()
        asked = subprocess.run(
            [self._python[1], "-E", "-c", _LIST_INSTALLED],
            cwd="/", stdin=subprocess.DEVNULL, capture_output=True, errors="replace",
        )  # fmt: skip
        return set(asked.stdout.split())

    def resolve(self, lines: Sequence[str], cache: Path, watch: Watch) -> dict[str, Wheel]:
        """Returns every package that is needed, by `name==version`."""
        words = ["compile", "--format", "pylock.toml", "--cache-dir", str(cache), "-"]
        printed = self._run(words, "\n".join(lines), watch, self.indexes)
        return {
            f"{each['name']}=={each['version']}": Wheel(
                min(file.get("size", 0) for file in each["wheels"]),
                tuple(
                    sorted(h for file in each["wheels"] for h in file.get("hashes", {}).values())
                ),
            )
            for each in tomllib.loads(printed).get("packages", [])
        }

    def require_working_index(self, names: Sequence[str], cache: Path, watch: Watch) -> None:
        """Raises Unreachable unless each index has a wheel for one of these packages.

        A wrong address, a firewall and a sign-in page all look like an index that lacks whatever
        it is asked for.
        """
        main = self.indexes.get("UV_DEFAULT_INDEX")
        addresses = [*self._preferred, main]
        for number, address in enumerate(addresses, start=1):
            indexes = {"UV_DEFAULT_INDEX": address} if address else self.indexes
            if complaint := self._why_empty(indexes, names, cache, watch):
                which = f" at place {number} of the list" if self._preferred else ""
                raise IndexRefusal(
                    f"the package index{which} {complaint}, even when asked for pip or numpy. "
                    "Check `package_index`, and whether this machine's network needs a proxy or a "
                    "sign-in."
                )

    def _why_empty(
        self, indexes: dict[str, str], names: Sequence[str], cache: Path, watch: Watch
    ) -> str:
        """Says how the index answers, unless it has a wheel for one of these packages."""
        status = ""
        for name in names:
            try:
                self._run(["compile", "--cache-dir", str(cache), "-"], name, watch, indexes)
            except NoSolution as error:
                status = error.status
            else:
                return ""
        return f"answers {status}" if status else "has no packages"

    def unpack(self, pin: str, target: Path, cache: Path, watch: Watch) -> None:
        """One package, with its bytecode.

        In a target, unlike in a virtual environment, a wheel's .pth file does not run.
        """
        words = ["install", "--no-deps", "--compile-bytecode", "--link-mode", "hardlink"]
        words += ["--cache-dir", str(cache), "--target", str(target), "--", pin]
        try:
            self._run(words, "", watch, self.indexes)
        except NoSolution as error:
            # The index has offered this very version, so the entry is not to blame.
            raise Unreachable(f"{pin} could not be fetched. {error}") from None

    def _run(self, words: list[str], typed: str, watch: Watch, indexes: dict[str, str]) -> str:
        own = ["--no-config", "--only-binary", ":all:", "--no-python-downloads", "--color", "never"]
        argv = [find_uv_bin(), "pip", words[0], *own, *self._python, *words[1:]]
        environment = {"UV_HTTP_RETRIES": "1", "UV_NO_WRAP": "1"} | {
            key: value
            for key, value in os.environ.items()
            if key not in _INDEXES
            and (_ABOUT_THE_NETWORK.match(key) or not key.startswith(("UV_", "PYTHON")))
        }
        with (
            tempfile.TemporaryDirectory(prefix="arena-") as empty,
            subprocess.Popen(
                argv, cwd=empty, env=environment | indexes, encoding="utf-8", errors="replace",
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            ) as process,
        ):  # fmt: skip
            try:
                printed, said = _finished(process, typed, watch)
            finally:
                process.kill()
        if process.returncode:
            raise _failure(said)
        return printed


def _finished(process: "subprocess.Popen[str]", typed: str | None, watch: Watch) -> tuple[str, str]:
    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(typed, _POLL_S)
        typed = None
        watch()
    raise _failure(f"It timed out after {_MOST_SECONDS // 60} minutes")


def _failure(said: str) -> NotInstalled:
    said = re.sub(r"//[^/\s]*@", "//", " ".join(re.sub("[×╰─▶├│]", " ", said).split()))
    if (refused := _REFUSED.search(said)) or _UNREACHABLE.search(said):
        detail = one_line(re.split("Caused by: |cause: ", said)[-1], 120)
        return (IndexRefusal if refused else Unreachable)(
            f"the package index can't be reached ({detail}). If this machine is offline, connect "
            "it; otherwise check `package_index`."
        )
    because = said[max(0, said.find("Because")) :].partition(" hint:")[0]
    error = NoSolution(f"uv says: {one_line(because, 300)}")
    error.status = "403 Forbidden" * ("403 Forbidden" in said)
    return error
