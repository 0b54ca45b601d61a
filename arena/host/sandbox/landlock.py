"""Implement the sandbox that needs nothing installed: Landlock for files, seccomp for the rest.

It has no namespaces, so a program sees real paths, and the Landlock launcher supervises it.
"""

import errno
import marshal
import os
import pwd
import sys
from collections.abc import Iterator
from pathlib import Path

from arena.common.guards import Gaps, Guard
from arena.common.limits import Limits
from arena.host.os import Isolation, children, disk_usage, usable_cores
from arena.host.os.linux import landlock_launcher, procfs
from arena.host.os.linux.cgroups import ParentCgroup
from arena.host.sandbox import confined, seccomp, syscall_numbers, syscall_rules
from arena.host.sandbox.confined import Confined
from arena.host.sandbox.interface import Launch, Program, Unavailable
from arena.host.sandbox.visible_files import View, list_readable_paths

# The id of `nobody`, which has a name on every system. Some runtimes need a user name to start.
_NOBODY = 65534
_EXTRA_READABLE = (
    *("/dev/zero", "/dev/random", "/dev/urandom", "/etc/passwd", "/etc/group"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
)
# Headroom for the other bots, since all of a user's processes count towards `ulimit -u`.
_SPARE_TASKS_PER_CORE = 1024
_OWN_TMP_GAP = (
    "/tmp and /dev/shm are closed, which is no risk, and bots must use TMPDIR. With bubblewrap "
    "each has its own."
)


class Landlock(Confined, frozen=True):
    abi: int
    policy_file: str
    """The file from which the Landlock launcher reads the rules that apply to every program."""
    scratch: str
    """The folder in which each program gets its own scratch folder."""

    def __str__(self) -> str:
        return f"Landlock (ABI {self.abi}) and seccomp"

    def known_gaps(self) -> Gaps:
        return {**super().known_gaps(), Guard.OWN_TMP: _OWN_TMP_GAP}

    def new_user(self) -> int | None:
        return _NOBODY if self.changes_user else None

    def wrap(self, user: int | None, program: Program, limits: Limits, writable: bool) -> Launch:
        scratch = os.path.join(self.scratch, os.urandom(8).hex())
        os.mkdir(scratch, 0o700)
        if user:
            os.chown(scratch, user, user)
        group = self._create_group(limits)
        set_up = confined.file_size_limit_script(limits)
        for path in program.marker_files:
            set_up += f'mkdir -p "$HOME/{os.path.dirname(path)}"; : >"$HOME/{path}"; '
        if not group:
            others = procfs.count_all_tasks() + _SPARE_TASKS_PER_CORE * usable_cores()
            set_up += confined.task_limit_script(limits.processes + others)
        folder = self.path_inside(program.folder)
        argv = ["/bin/sh", "-c", confined.outer_set_up_script(group) + 'exec "$@"', "arena"]
        argv += [sys.executable, "-I", "-S", landlock_launcher.__file__, self.policy_file]
        argv += [str(user or 0), folder, scratch, "build" if writable else "bot", program.packages]
        argv += children.wrap_command(
            program.command, limits.stack_mb, program.stdout_to_stderr, set_up
        )
        python_path = self.sdk, program.packages
        environment = self._build_environment(program, scratch, _user_name(user), python_path)
        return Launch(program, argv, environment, folder, Isolation(1, False, scratch, user, group))


def list_variants(
    folder: Path, sdk: str, view: View, cgroup: ParentCgroup | None, root_reason: str
) -> Iterator[Landlock]:
    """Yield the only variant, with its files in `folder`. Raise Unavailable with no Landlock."""
    try:
        abi = landlock_launcher.version()
    except OSError:
        raise Unavailable("This kernel offers no Landlock, which came with Linux 5.13.") from None
    readable = [*list_readable_paths(view), *_EXTRA_READABLE, sdk]
    ask_filters = {
        "bot": seccomp.compile_rules(syscall_rules.ASK_LAUNCHER),
        "build": seccomp.compile_rules(syscall_rules.ASK_LAUNCHER_IN_BUILD),
    }
    rules = [*syscall_rules.base_rules(bool(cgroup)), *syscall_rules.WITHOUT_NAMESPACES]
    policy_file, scratch = folder / "landlock", folder.resolve() / "scratch"
    policy = abi, syscall_numbers.NUMBERS, readable, ask_filters, seccomp.compile_rules(rules)
    policy_file.write_bytes(marshal.dumps(policy))
    disk_usage.remove_tree(str(scratch))
    scratch.mkdir()
    yield Landlock(sdk, view.search_path, cgroup, root_reason, abi, str(policy_file), str(scratch))


def explain_failure(error: str) -> str:
    if f"[Errno {errno.EBUSY}]" in error:
        error = "a seccomp listener is in use already, as in WSL with mirrored networking"
    return f"Landlock fails here ({error})."


def _user_name(user: int | None) -> str:
    try:
        return pwd.getpwuid(user or os.getuid()).pw_name
    except KeyError:
        return "bot"
