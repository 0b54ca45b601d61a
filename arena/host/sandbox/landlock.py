"""A sandbox that needs nothing installed: Landlock for files, and seccomp for all else.

It has no namespaces, so a program sees real paths, and a keeper process stays beside it.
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
from arena.host.os import Enclosure, announcing, disk_usage, usable_cores
from arena.host.os.linux import landlock_launcher, procfs
from arena.host.os.linux.cgroups import Nest
from arena.host.sandbox import confined, seccomp, syscall_numbers, syscall_rules
from arena.host.sandbox.confined import Confined
from arena.host.sandbox.interface import Launch, Program, Unavailable
from arena.host.sandbox.visible_files import View, all_but_the_hidden

# A user that has a name everywhere, without which some runtimes don't start.
_NOBODY = 65534
_ALSO_READ = (
    *("/dev/zero", "/dev/random", "/dev/urandom", "/etc/passwd", "/etc/group"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
)
# All of a user's processes count towards `ulimit -u`, so it must leave the other bots room.
_SPARE_TASKS_A_CORE = 1024
_NO_TMP = (
    "/tmp and /dev/shm are closed, which is no risk, and bots must use TMPDIR. With bubblewrap "
    "each has its own."
)


class Landlock(Confined, frozen=True):
    abi: int
    terms: str
    """The file that tells the keeper what holds for every program."""
    scratch: str
    """Each program gets a folder in it."""

    def __str__(self) -> str:
        return f"Landlock (ABI {self.abi}) and seccomp"

    def known_gaps(self) -> Gaps:
        return {**super().known_gaps(), Guard.OWN_TMP: _NO_TMP}

    def new_user(self) -> int | None:
        return _NOBODY if self.changes_user else None

    def _launch(self, program: Program, limits: Limits, user: int | None, writable: bool) -> Launch:
        scratch = os.path.join(self.scratch, os.urandom(8).hex())
        os.mkdir(scratch, 0o700)
        if user:
            os.chown(scratch, user, user)
        group = self._new_group(limits)
        set_up = confined.capping_files(limits)
        for path in program.marks:
            set_up += f'mkdir -p "$HOME/{os.path.dirname(path)}"; : >"$HOME/{path}"; '
        if not group:
            others = procfs.tasks_on_the_machine() + _SPARE_TASKS_A_CORE * usable_cores()
            set_up += confined.capping_tasks(limits.processes + others)
        folder = os.path.realpath(program.folder)
        argv = ["/bin/sh", "-c", confined.before_entering(group) + 'exec "$@"', "arena"]
        argv += [sys.executable, "-I", "-S", landlock_launcher.__file__, self.terms, str(user or 0)]
        argv += [folder, scratch, "build" if writable else "bot", program.packages]
        argv += announcing(program.command, limits.stack_mb, set_up)
        python_path = self.sdk, program.packages
        environment = self._environment(program, scratch, _name_of(user), python_path)
        return Launch(program, argv, environment, folder, Enclosure(1, False, scratch, user, group))


def ways(folder: Path, sdk: str, view: View, nest: Nest | None, as_root: str) -> Iterator[Landlock]:
    """The one way, with its files in `folder`. Raises Unavailable if the kernel lacks it."""
    try:
        abi = landlock_launcher.version()
    except OSError:
        raise Unavailable("This kernel offers no Landlock, which came with Linux 5.13.") from None
    readable = [*all_but_the_hidden(view), *_ALSO_READ, sdk]
    questions = {
        "bot": seccomp.program(syscall_rules.FOR_THE_KEEPER),
        "build": seccomp.program(syscall_rules.FOR_THE_KEEPER_OF_A_BUILD),
    }
    refusals = seccomp.program(
        [*syscall_rules.in_any_sandbox(bool(nest)), *syscall_rules.WITHOUT_NAMESPACES]
    )
    terms, scratch = folder / "landlock", folder.resolve() / "scratch"
    terms.write_bytes(marshal.dumps((abi, syscall_numbers.NUMBERS, readable, questions, refusals)))
    disk_usage.remove_tree(str(scratch))
    scratch.mkdir()
    yield Landlock(sdk, view.search_path, nest, as_root, abi, str(terms), str(scratch))


def remedy(complaint: str) -> str:
    if f"[Errno {errno.EBUSY}]" in complaint:
        complaint = "a seccomp listener is in use already, as in WSL with mirrored networking"
    return f"Landlock fails here ({complaint})."


def _name_of(user: int | None) -> str:
    try:
        return pwd.getpwuid(user or os.getuid()).pw_name
    except KeyError:
        return "bot"
