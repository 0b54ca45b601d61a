"""What the two sandboxes share: the kernel's limits, a control group, and a clean environment."""

import os
import shlex
from collections.abc import Sequence

from arena.common.guards import Gaps, Guard
from arena.common.limits import MB, Limits
from arena.host.os import is_root
from arena.host.os.linux.cgroups import ControlGroup, Nest
from arena.host.sandbox.interface import Launch, Program, Sandbox

# The watchdog names a limit. The kernel's cap lies this far above it, and stops what is too fast
# for the watchdog.
SPARE_PROCESSES = 256
_SPARE_MB = 64
_SPIKE = (
    "A bot that passes its memory limit keeps the memory until the next sample. A control group "
    "would stop it at once: with systemd, put `systemd-run --user --scope -p Delegate=yes` before "
    "`arena`."
)
_BOMB = (
    "Other bots may feel a fork bomb until the next sample. A control group prevents that, and so "
    "does bubblewrap on Linux 5.14 or later."
)


class Confined(Sandbox, frozen=True):
    nest: Nest | None
    as_root: str
    """Why bots run as root, if they do."""

    def known_gaps(self) -> Gaps:
        gaps: dict[str, str] = {Guard.NOT_ROOT: self.as_root}
        if not self.nest:
            gaps[Guard.MEMORY_SPIKE] = _SPIKE
            gaps[Guard.FORK_BOMB] = "" if self._counts_bots_apart() else _BOMB
        return gaps

    def launch(self, program: Program, limits: Limits) -> Launch:
        return self._launch(program, limits, self.new_user(), writable=False)

    def launch_build(self, program: Program, limits: Limits, user: int | None) -> Launch:
        return self._launch(program, limits, user, writable=True)

    @property
    def changes_user(self) -> bool:
        return is_root() and not self.as_root

    def _launch(self, program: Program, limits: Limits, user: int | None, writable: bool) -> Launch:
        raise NotImplementedError

    def _counts_bots_apart(self) -> bool:
        """True if `ulimit -u` holds for each bot on its own."""
        return False

    def _new_group(self, limits: Limits) -> ControlGroup | None:
        # Both /tmp and /dev/shm may be memory.
        most_mb = limits.memory_mb + 2 * limits.scratch_mb + _SPARE_MB
        most_tasks = limits.processes + SPARE_PROCESSES
        return self.nest.new_group(most_mb * MB, most_tasks) if self.nest else None

    def _environment(
        self, program: Program, scratch: str, user: str, python_path: Sequence[str]
    ) -> dict[str, str]:
        own = {"HOME": scratch, "TMPDIR": scratch, "USER": user, "LOGNAME": user, "LANG": "C.UTF-8"}
        own |= {"PATH": self.path_variable, "PYTHONPATH": ":".join(filter(None, python_path))}
        # Each build of OpenSSL has its own place for this file, and Node stops if that is closed.
        own["OPENSSL_CONF"] = os.devnull
        return own | program.environment_with(scratch)


def before_entering(group: ControlGroup | None) -> str:
    """For the shell that starts a sandbox. Bots are the first that the kernel ends for memory."""
    doors = (shlex.quote(str(door)) for door in (group.doors if group else ()))
    return (
        "".join(f"echo 0 >{door} || exit; " for door in doors)
        + "{ ulimit -c 0; ulimit -n 1024; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; "
    )


def capping_tasks(most: int) -> str:
    """dash calls this limit -p and bash calls it -u. It fails where a lower one holds already."""
    return f"{{ ulimit -u {most} || ulimit -p {most}; }} 2>/dev/null; "


def capping_files(limits: Limits) -> str:
    """Each one. A little over the limit, so that the watchdog can see that passed and say so."""
    return f"ulimit -f {(limits.scratch_mb + 1) * MB // 512} 2>/dev/null; "
