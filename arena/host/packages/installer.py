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
from pathlib import Path

from uv import find_uv_bin

from arena.entries.languages import Toolchain
from arena.text import one_line

_MOST_SECONDS = 1800
_POLL_S = 0.2
_INDEXES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
# uv's other variables could allow builds, or add files of requirements.
_ABOUT_THE_NETWORK = re.compile("UV_(INDEX_|HTTP_|OFFLINE|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST)")
_UNREACHABLE = re.compile(
    "error sending request|Request failed|server error|timed out|network timeout|network was "
    "disabled|connectivity is disabled|could not be queried|Too Many Requests|os error",
    re.IGNORECASE,
)

Watch = Callable[[], None]
"""Is called while uv runs, and may raise to end it."""


class NotInstalled(Exception):
    """The message reads on from "Its packages are not installed: "."""


class NoSolution(NotInstalled):
    """The index has no usable wheels that meet the requirements."""


class Unreachable(NotInstalled):
    """This machine's failure, and not the entry's."""


class Installer:
    def __init__(self, python: Toolchain, index: str | None) -> None:
        """With no `index`, it is the one that uv's or pip's variables name, or else PyPI."""
        # uv runs the Python that it is given, outside any sandbox.
        self._python = (
            ["--python", python.commands["python"]]
            if python.trusted
            else ["--python", sys.executable, "--python-version", python.version]
        )
        self.indexes = {key: os.environ[key] for key in _INDEXES if os.environ.get(key)}
        if index:
            self.indexes = {"UV_DEFAULT_INDEX": index}
        elif not self.indexes and (pips := os.environ.get("PIP_INDEX_URL")):
            self.indexes = {"UV_DEFAULT_INDEX": pips}

    def resolve(self, lines: Sequence[str], cache: Path, watch: Watch) -> dict[str, int]:
        """Every package that is needed as `name==version`, with its wheel's size where known."""
        words = ["compile", "--format", "pylock.toml", "--cache-dir", str(cache), "-"]
        return {
            f"{each['name']}=={each['version']}": min(w.get("size", 0) for w in each["wheels"])
            for each in tomllib.loads(self._run(words, "\n".join(lines), watch)).get("packages", [])
        }

    def unpack(self, pin: str, target: Path, cache: Path, watch: Watch) -> None:
        """One package, with its bytecode.

        In a target, unlike in a virtual environment, a wheel's .pth file does not run.
        """
        words = ["install", "--no-deps", "--compile-bytecode", "--link-mode", "hardlink"]
        words += ["--cache-dir", str(cache), "--target", str(target), "--", pin]
        try:
            self._run(words, "", watch)
        except NoSolution as error:
            # The index has offered this very version, so the entry is not to blame.
            raise Unreachable(f"{pin} could not be fetched. {error}") from None

    def _run(self, words: list[str], typed: str, watch: Watch) -> str:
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
                argv, cwd=empty, env=environment | self.indexes, encoding="utf-8", errors="replace",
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
    if _UNREACHABLE.search(said):
        detail = one_line(re.split("Caused by: |cause: ", said)[-1], 120)
        return Unreachable(
            f"the package index can't be reached ({detail}). If this machine is offline, connect "
            "it; otherwise check `package_index`."
        )
    because = said[max(0, said.find("Because")) :].partition(" hint:")[0]
    return NoSolution(f"uv says: {one_line(because, 300)}")
