"""The command line and environment that start a bot on this machine."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arena.host import sandbox
from arena.host.os import announcing
from arena.host.sandbox import Sandbox
from arena.limits import Limits

# bubblewrap's own processes keep descriptors 0 to 2 open, which would hide a bot closing its stdin
# or stdout. So the pipes cross the sandbox as 3 and 4. The bot's words are only ever "$@": no
# shell reads them.
_OUTSIDE = (
    "{ ulimit -c 0; ulimit -n 1024; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; "
    f'exec "$@" 3<&0 4>&1 {sandbox.SECCOMP_DESCRIPTOR}<"$0" </dev/null >&2'
)
_INTO_SANDBOX = "exec <&3 >&4 3<&- 4>&-; "
# The watchdog names the limit. The kernel's cap, this far above it, stops a fork bomb.
_SPARE_PROCESSES = 256


@dataclass(frozen=True)
class Program:
    """A built bot, ready to start."""

    folder: str
    command: tuple[str, ...]
    options: dict[str, Any]


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    environment: dict[str, str]
    folder: str
    sandboxed: bool
    descriptors: tuple[int, ...]
    """What it inherits beside its three pipes."""


@dataclass(frozen=True)
class Launcher:
    python: str
    search_path: str
    user_packages: str
    sdk: str
    sandbox: Sandbox | None
    seccomp_file: str
    debugger: int | None = None
    """The descriptor through which arena.debugger asks for a line."""

    def command(self, words: Sequence[str]) -> list[str]:
        return [self.python if words[0] in ("python", "python3") else words[0], *words[1:]]

    def launch(
        self, folder: str, words: Sequence[str], limits: Limits, builder: int | None = None,
        writable: bool = False,
    ) -> Launch:  # fmt: skip
        """A build asks for a writable folder, and for the user to whom it has given that folder."""
        environment = self._environment(folder, limits)
        inherited = () if self.debugger is None else (self.debugger,)
        if self.sandbox is None:
            argv = announcing(self.command(words))
            return Launch(argv, environment, folder, False, inherited)
        user = builder or self.sandbox.new_user()
        cap = limits.processes + _SPARE_PROCESSES
        # dash calls this limit -p and bash calls it -u.
        capping = f"{{ ulimit -u {cap} || ulimit -p {cap}; }} 2>/dev/null; "
        inside = _INTO_SANDBOX + (capping if self.caps_processes else "")
        argv = ["/bin/sh", "-c", _OUTSIDE, self.seccomp_file or os.devnull]
        argv += self.sandbox.command(
            folder, self.sdk, limits.scratch_mb, user, writable, bool(self.seccomp_file)
        )
        argv += announcing(self.command(words), inside)
        return Launch(argv, environment, folder, True, inherited)

    @property
    def caps_processes(self) -> bool:
        """Root ignores RLIMIT_NPROC, and before Linux 5.14 it counts all of a user's processes."""
        if self.sandbox is None or self.sandbox.setpriv:
            return self.sandbox is not None
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        return os.geteuid() != 0 and kernel >= (5, 14)

    def _environment(self, folder: str, limits: Limits) -> dict[str, str]:
        if self.sandbox:
            environment = {"HOME": "/tmp", "TMPDIR": "/tmp", "LANG": "C.UTF-8"}
            packages = [sandbox.SDK_FOLDER, self.user_packages]
        else:
            environment = dict(os.environ)
            environment.pop("PYTHONSAFEPATH", None)
            packages = [self.sdk, os.environ.get("PYTHONPATH", "")]
        if len(os.listdir(folder)) == 1:
            # A lone file has nothing to import, and may be called random.py or json.py.
            environment["PYTHONSAFEPATH"] = "1"
        if self.debugger is not None:
            environment["ARENA_DEBUGGER"] = str(self.debugger)
        return environment | {
            # Otherwise a forgotten breakpoint() would take the protocol for its commands.
            "PYTHONBREAKPOINT": "0" if self.debugger is None else "arena.debugger.set_trace",
            "PATH": self.search_path,
            "PYTHONPATH": os.pathsep.join(filter(None, packages)),
            "PYTHONUNBUFFERED": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            # Java and Node size their heaps by the machine's memory unless they are told less.
            "JAVA_TOOL_OPTIONS": f"-Xmx{max(16, limits.memory_mb * 6 // 10)}m -XX:-UsePerfData",
            "NODE_OPTIONS": f"--max-old-space-size={max(16, limits.memory_mb * 7 // 10)}",
        }
