"""Define what both sandboxes share: kernel limits, a control group and a clean environment."""

import os
import shlex
from collections.abc import Sequence

from arena.common.guards import Gaps, Guard
from arena.common.limits import MB, Limits
from arena.host.os import is_root
from arena.host.os.linux.cgroups import ControlGroup, ParentCgroup
from arena.host.sandbox.interface import Program, Sandbox

# The kernel's limits are this far above the watchdog's, to stop spikes between its samples.
SPARE_PROCESSES = 256
_SPARE_MB = 64
_MEMORY_SPIKE_GAP = (
    "A bot that exceeds its memory limit keeps the memory until the next sample. A control group "
    "would stop it at once: with systemd, put `systemd-run --user --scope -p Delegate=yes` before "
    "`arena`."
)
_FORK_BOMB_GAP = (
    "Other bots may feel a fork bomb until the next sample. A control group prevents that, and so "
    "does bubblewrap on Linux 5.14 or later."
)


class Confined(Sandbox, frozen=True):
    """The base class of the two Linux sandboxes."""

    cgroup: ParentCgroup | None
    """The parent of each program's control group, if this user can create those."""
    root_reason: str
    """The reason why bots run as root, or "" if they don't."""

    def known_gaps(self) -> Gaps:
        gaps: dict[str, str] = {Guard.NOT_ROOT: self.root_reason}
        if not self.cgroup:
            gaps[Guard.MEMORY_SPIKE] = _MEMORY_SPIKE_GAP
            gaps[Guard.FORK_BOMB] = "" if self._limits_tasks_per_bot() else _FORK_BOMB_GAP
        return gaps

    @property
    def changes_user(self) -> bool:
        return is_root() and not self.root_reason

    def _limits_tasks_per_bot(self) -> bool:
        """Return True if `ulimit -u` applies to each bot separately."""
        return False

    def _create_group(self, limits: Limits) -> ControlGroup | None:
        # Add the scratch limit twice, since both /tmp and /dev/shm may be stored in memory.
        max_mb = limits.memory_mb + 2 * limits.scratch_mb + _SPARE_MB
        max_tasks = limits.processes + SPARE_PROCESSES
        return self.cgroup.create_group(max_mb * MB, max_tasks) if self.cgroup else None

    def _build_environment(
        self, program: Program, scratch: str, user: str, python_path: Sequence[str]
    ) -> dict[str, str]:
        env = {"HOME": scratch, "TMPDIR": scratch, "USER": user, "LOGNAME": user, "LANG": "C.UTF-8"}
        env |= {"PATH": self.path_variable, "PYTHONPATH": ":".join(filter(None, python_path))}
        # Use an empty OpenSSL config: its default path varies, and Node exits if it is unreadable.
        env["OPENSSL_CONF"] = os.devnull
        return env | program.environment_with(scratch)


def outer_set_up_script(group: ControlGroup | None) -> str:
    """Return shell code that joins `group` and makes the bot the OOM killer's first choice."""
    paths = (shlex.quote(str(path)) for path in (group.join_files if group else ()))
    return (
        "".join(f"echo 0 >{path} || exit; " for path in paths)
        + "{ ulimit -c 0; ulimit -n 1024; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; "
    )


def task_limit_script(limit: int) -> str:
    """Return shell code to limit tasks (-u in bash, -p in dash), unless a lower limit applies."""
    return f"{{ ulimit -u {limit} || ulimit -p {limit}; }} 2>/dev/null; "


def file_size_limit_script(limits: Limits) -> str:
    """Return shell code to cap each file just above the limit, so the watchdog can report it."""
    return f"ulimit -f {(limits.scratch_mb + 1) * MB // 512} 2>/dev/null; "
